# Rust's panic on a target that cannot print its message. kernel.ll is the output of
#   rustc --edition 2024 --crate-type lib -O -C panic=abort --emit=llvm-ir kernel.rs

# The name is mangled with a hash that changes with each release of Rust.
op panic(%template, %arguments, %location) = @*4core9panicking9panic_fmt*(%template, %arguments, %location)

# Nobody reads the message. Without its arguments, the slots that hold them and the stores that fill
# those go too, and so does the formatting code. The count of failures stays.
rule drop_message: panic(_, _, %location) where !can_throw => panic(nothing, nothing, %location)
  assume "the panic handler does not read the message"

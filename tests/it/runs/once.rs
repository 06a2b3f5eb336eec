//! Rules that fire `once`.

use insta::assert_snapshot;

use super::run_once;

#[test]
fn once_follows_what_replaced_the_built() {
    let rules =
        "rule wrap once: mul(%x, 2) => add(mul(%x, 2), 0)\nadd(mul(%x, 2), 0) => sub(mul(freeze(%x), 2), 0)";
    let module = "define i32 @f(i32 %x) {
            %r = mul i32 %x, 2
            ret i32 %r
        }";
    assert_snapshot!(run_once(rules, module), @r"
    define i32 @f(i32 %x) {
      %1 = freeze i32 %x
      %2 = mul i32 %1, 2
      %r = sub i32 %2, 0
      ret i32 %r
    }
    ");
}

#[test]
fn once_holds_through_inlining() {
    let rules = "rule safe once: udiv(%a, %b) in kernel => @checked(%a, %b)\n@checked => inline";
    let module = "define internal i32 @checked(i32 %a, i32 %b) {
            %d = or i32 %b, 1
            %q = udiv i32 %a, %d
            ret i32 %q
        }
        define ptx_kernel void @k(ptr %p, i32 %a, i32 %b) {
            %q = udiv i32 %a, %b
            store i32 %q, ptr %p
            ret void
        }";
    assert_snapshot!(run_once(rules, module), @r"
    define ptx_kernel void @k(ptr %p, i32 %a, i32 %b) {
      %d.i = or i32 %b, 1
      %q.i = udiv i32 %a, %d.i
      store i32 %q.i, ptr %p, align 4
      ret void
    }
    ");
}

# How GPUCompiler.jl's kernels take their arguments, reach their state and report exceptions.
#
# Each stage stands for one of its passes. A front end optimises between them, and no target wants them all, so run
# one at a time: `--patterns julia-abi.pat --stage by_reference`.

# What `throws` reports: 0 is nothing, 1 the kind of exception, and 2 that with its stack trace.
fact debug_level = 1

# The type of the kernel's state. With it, `state` gives the parameter even to a kernel that never reads it.
fact state_type: type = void

stage throws

# What a function of Julia's runtime throws; "" if it is none of those.
def thrown_by(name) =
  if(contains(name, "jl_throw"), "exception",
    if(contains(name, "jl_error"), "error",
    if(contains(name, "jl_too_few_args"), "too few arguments exception",
    if(contains(name, "jl_too_many_args"), "too many arguments exception",
    if(contains(name, "jl_type_error"), "type error",
    if(contains(name, "jl_undefined_var_error"), "undefined variable error",
    if(contains(name, "jl_bounds_error"), "bounds error",
    if(contains(name, "jl_eof_error"), "EOF error", ""))))))))

def report_trace(text) = (
  @gpu_report_exception_name(global[constant](text));
  ..(@gpu_report_exception_frame({k + 1}: i32, global[constant]({at(at(frames, k), 0)}),
    global[constant]({at(at(frames, k), 1)}), {at(at(frames, k), 2)}: i32) for k in range(0, length(frames))))

# A GPU cannot unwind, so an exception is reported, signalled to the host, and ends the thread.
rule report: @{Callee}(..) where thrown_by(Callee) != "" =>
  if({debug_level == 1}, @gpu_report_exception(global[constant]({thrown_by(Callee)})));
  if({debug_level >= 2}, report_trace({thrown_by(Callee)}));
  @gpu_signal_exception(); @llvm.trap()
  assume "an exception ends the thread"

stage fastmath

# The user has asked for fast math in the whole kernel.
rule fast_operations: _[..flags](..): T where floating(T) || aggregate(T) => _[fast, ..flags](..)
  assume "fast math was asked for"

# A comparison gives no float, but takes the same flags.
rule fast_comparisons: fcmp(%a, %b) => fcmp[fast](%a, %b)
  assume "fast math was asked for"

# Back ends also read this, for what they build themselves.
rule fast_functions: fn[declaration = false] => fn["unsafe-fp-math" = "true"]
  assume "fast math was asked for"

stage by_value

# The driver passes a struct as a value, where Julia's code expects a pointer to one.
rule by_value: param[byval = T] in kernel => %slot = alloca[type = T](); store(param: T, %slot); addrspacecast(%slot)
  assume "the host passes the arguments in the new way"

stage by_reference

# Metal binds each argument of a kernel to a buffer in device memory.
rule by_reference: param: T in kernel where !pointer(T) => load(param[noalias, captures = none]: ptr addrspace(1))
  assume "the host passes the arguments in the new way"

stage thread_ids

# Metal has no intrinsics for a thread's position. It passes that to the kernel, which must hand it down.
rule thread_ids: @julia.air.{Name}.{T}(): T => param[name = Name](@julia.air.{Name}.{T}())
  assume "it is the same throughout a thread, and the host passes it to the kernel"

stage state

# The state is the kernel's first argument, and each function that reads it is handed it.
rule hand_down_state: @julia.gpu.state_getter() => param[name = "state", position = 0](@julia.gpu.state_getter())
  assume "it is the same throughout a thread, and the host passes it to the kernel"

# The host passes the state to every kernel.
rule unread_state: kernel without param[name = "state"] where state_type != void =>
  param[name = "state", position = 0]: {state_type}
  assume "the host passes the arguments in the new way"

stage state_reference

# Metal and SPIR-V cannot take a struct as a value.
rule state_reference: param[name = "state"] in kernel =>
  load(param[name = "state_ptr", noalias, readonly, captures = none]: ptr)
  assume "the host passes the arguments in the new way"

stage device_arguments

# What Metal passes to a kernel lies in device memory.
rule device_state: param[name = "state_ptr"]: ptr in kernel => addrspacecast(param: ptr addrspace(1))
  assume "the host passes the arguments in the new way"

# Metal cannot cast such a pointer to a generic one, so the code gets a copy on its stack.
rule device_argument: param[dereferenceable = N, align = A, name = Name]: ptr in kernel where Name != "state_ptr" =>
  %slot = alloca[type = [N x i8]](); %source = param[align = A]: ptr addrspace(1);
  @llvm.memcpy(%slot[align = A], %source[align = A], N: i64, false); %slot
  assume "a kernel does not write to its arguments"

stage constants

# Metal wants constant data in its own address space.
rule constants: global[constant]: ptr => addrspacecast(global: ptr addrspace(2))
  assume "a cast between address spaces keeps the object"

stage narrow

# Metal has no generic pointers, and LLVM infers address spaces only within a function.
rule narrow: param(addrspacecast(%p: ptr addrspace(_))): ptr => addrspacecast(param(%p))

stage bfloat

def is_bits(T) = !aggregate(T) && element(T) == i16

# Julia passes a `BFloat16` as its bits, but AIR's builtins take the type itself.
rule bfloat_operands: param(%x): T in fn[declaration, name = "air.*bf16*"] where is_bits(T) =>
  bitcast(param(bitcast(%x): {like(T, bfloat)}))

# The same for what they give.
rule bfloat_results: result: T in fn[declaration, name = "air.*bf16*"] where is_bits(T) =>
  bitcast(result: {like(T, bfloat)})
  assume "the builtin gives the same bits"

stage annotate

# The threads of a group do these together, so LLVM must not move one into or out of a branch.
rule together: fn[declaration, name = "air.*barrier" | "air.simd_*" | "air.quad_*" | "air.simdgroup_matrix*"] =>
  fn[convergent, mustprogress, nounwind, willreturn]
  assume "Apple's compiler says the same of these builtins"

# Without this, LLVM takes an atomic operation to throw.
rule atomics: fn[declaration, name = "air.atomic.*", nounwind = false] => fn[nounwind]
  assume "Apple's compiler says the same of these builtins"

# The cosine is stored through the second parameter, so its slot need not stay in memory.
rule sincos: param[position = 1]: P in fn[declaration, name = "air.*sincos*"] where pointer(P) =>
  param[writeonly, captures = none]
  assume "Apple's compiler says the same of these builtins"

stage wrap_byval

# The translator to SPIR-V takes `byval` only of a struct. This cannot tell its own output from a fair input.
rule wrap_byval once: param[byval = T] in kernel => param[byval = {T,}]

stage kernarg

# The arguments of an AMDGPU kernel lie in constant memory, which scalar loads can read.
rule kernarg: param[byref = _]: ptr in kernel => addrspacecast(param: ptr addrspace(4))
  assume "the host passes the arguments in the new way"

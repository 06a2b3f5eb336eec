# NVIDIA's PTX, by way of LLVM's NVPTX back end.

# The compute capability, as in `-mcpu=sm_75`.
fact sm = 75
# The major version of the LLVM that will compile the output.
fact backend = 22
# Whether an ordered `atomicrmw` gets barriers from sm_70 on too, where llc 22 still drops its ordering. It is
# off because Clang writes `seq_cst` for the relaxed `atomicAdd` of CUDA, which barriers would slow down.
fact ordered_rmw = false

effects @llvm.nvvm.reflect | @__nvvm_reflect = pure

stage reflect

# The key may sit behind a cast, or behind the call that old front ends made for one.
def reflect(%key) = @__nvvm_reflect(generic(%key)) | @llvm.nvvm.reflect(generic(%key))
def generic(%key) = @llvm.nvvm.ptr.constant.to.gen(%key) | %key

# Until a reflection is answered, the code for other architectures looks alive.
rule reflect_arch: reflect(%key) where string(%key) == "__CUDA_ARCH" => {sm * 10}
  assume "this is what NVVMReflect answers"

# Whether denormals are flushed is a flag of the module.
rule reflect_ftz: reflect(%key) where string(%key) == "__CUDA_FTZ" => {module_flag("nvvm-reflect-ftz")}
  assume "this is what NVVMReflect answers"

# Any other key is off.
rule reflect_other: reflect(%key) where string(%key) != "__CUDA_ARCH" && string(%key) != "__CUDA_FTZ" => 0
  assume "this is what NVVMReflect answers"

stage fast_math

def rcp(%y) = @llvm.nvvm.rcp.approx.ftz.d(%y): double
def rsqrt(%x) = @llvm.nvvm.rsqrt.approx.d(%x): double
def scale(%y) = select(fcmp[ogt](@llvm.fabs(%y), 1e300), 0.25, 1.0): double
def polish(%r, %e) = @llvm.fma(@llvm.fma(%e, %e, %e), %r, %r)
def refined(%r, %y) = polish(%r, @llvm.fma(%r, fneg(%y), 1.0))

# The approximate instructions take one lane at a time.
rule fast_lanes: fdiv[afn](_: <_ x double>, _) | @llvm.sqrt[afn](_: <_ x double>) => lanewise

# NVPTX has no fast `double` division. One cubic step refines the hardware's reciprocal. That flushes
# to zero for the largest divisors, so there both operands are scaled down first.
rule fast_div_finite: fdiv[afn, ninf](%x: double, %y) =>
    %scale = scale(%y);
    %divisor = fmul(%y, %scale);
    fmul(fmul(%x, %scale), refined(rcp(%divisor), %divisor))
  assume "`afn` allows an approximation"

# The step gives NaN where the reciprocal is 0 or infinite, and there the reciprocal is already exact.
rule fast_div: fdiv[afn](%x: double, %y) =>
    %scale = scale(%y);
    %divisor = fmul(%y, %scale);
    %r = rcp(%divisor);
    %better = refined(%r, %divisor);
    fmul(fmul(%x, %scale), select(fcmp[uno](%better, %better), %r, %better))
  assume "`afn` allows an approximation"

# NVPTX has no fast `double` square root. At 0 and +infinity the product would be NaN.
rule fast_sqrt: @llvm.sqrt[afn](%x: double) =>
    select(or(fcmp[oeq](%x, 0.0), fcmp[oeq](%x, inf)), %x, fmul(%x, rsqrt(%x)))
  assume "`afn` allows an approximation"

# The hardware computes the reciprocal of a root in one step.
rule fast_rsqrt: fdiv[afn](1.0, @llvm.sqrt[afn](%x: double)) => rsqrt(%x)
  assume "`afn` allows an approximation"

import "libdevice.pat"

stage ordering

def acquires(O) = one_of(O, (acquire, acq_rel, seq_cst))
def releases(O) = one_of(O, (release, acq_rel, seq_cst))
def lacks_ordering = sm < 70 || backend < 20
def level(S) = if(S == "block", "cta", if(one_of(S, ("cluster", "device")), "gl", "sys"))
def membar = @llvm.nvvm.membar.sys()

# Before LLVM 20 the back end cannot select a `fence`, and below sm_90 there are no clusters. A `membar` of
# the same scope, or the next wider one, orders everything.
# Error: LLVM ERROR: Cannot select: ch = AtomicFence
# Error: do not support .cluster scope fence
# https://github.com/rust-lang/rust/issues/136480
rule fence: fence[scope = S] where backend < 20 && S != "singlethread" || sm < 90 && S == "cluster"
  => @llvm.nvvm.membar.{level(S)}()

# The back end cannot select a fence within one thread. Only the compiler has to keep that order.
# Error: LLVM ERROR: Unsupported scope "Thread" for seq_cst fence.
rule compiler_fence: fence[scope = "singlethread"] where backend <= 22 => asm[sideeffect]("", "~{memory}")()

# Below sm_70, or before LLVM 20, there is no acquiring load. A barrier follows a monotonic one.
# Error: LLVM ERROR: PTX does not support "atomic" for orderings different than"NotAtomic" or "Monotonic"
# Error: LLVM ERROR: Cannot select: i64,ch = AtomicLoad<(load acquire
# https://github.com/rust-lang/rust/issues/150515
rule acquire_load: load[acquire, volatile = _] where lacks_ordering => %value = load[monotonic]; membar; %value

# Below sm_70, or before LLVM 20, there is no releasing store. A barrier comes before a monotonic one.
# Error: LLVM ERROR: PTX does not support "atomic" for orderings different than"NotAtomic" or "Monotonic"
# Error: LLVM ERROR: Cannot select: ch = AtomicStore<(store release
# https://github.com/rust-lang/rust/issues/150515
rule release_store: store[release, volatile = _] where lacks_ordering => membar; store[monotonic]

# A sequentially consistent load has a barrier on both sides.
# https://github.com/rust-lang/rust/issues/150515
rule seq_cst_load: load[seq_cst, volatile = _] where lacks_ordering
  => membar; %value = load[monotonic]; membar; %value

# A sequentially consistent store has a barrier on both sides.
# https://github.com/rust-lang/rust/issues/150515
rule seq_cst_store: store[seq_cst, volatile = _] where lacks_ordering => membar; store[monotonic]; membar

# The back end silently drops the ordering of an `atomicrmw`. Its releasing half becomes a barrier before it.
# https://github.com/llvm/llvm-project/pull/176015
rule release_rmw: atomicrmw[ordering = O] where (lacks_ordering || ordered_rmw) && releases(O)
  => membar; atomicrmw[ordering = {if(acquires(O), acquire, monotonic)}]

# The acquiring half of an `atomicrmw` becomes a barrier after it.
# https://github.com/llvm/llvm-project/pull/176015
rule acquire_rmw: atomicrmw[acquire] where lacks_ordering || ordered_rmw
  => %old = atomicrmw[monotonic]; membar; %old

# The back end silently drops the orderings of a `cmpxchg`. Their releasing half becomes a barrier before it.
# https://github.com/llvm/llvm-project/pull/222449
rule release_cmpxchg: cmpxchg[ordering = O, failure = F] where lacks_ordering && (releases(O) || releases(F))
  => membar; cmpxchg[ordering = {if(acquires(O) || acquires(F), acquire, monotonic)}, failure = monotonic]

# The acquiring half of a `cmpxchg`, on success or on failure, becomes a barrier after it.
# https://github.com/llvm/llvm-project/pull/222449
rule acquire_cmpxchg: cmpxchg[ordering = O, failure = F]
  where lacks_ordering && !(releases(O) || releases(F)) && (acquires(O) || acquires(F))
  => %old = cmpxchg[ordering = monotonic, failure = monotonic]; membar; %old

stage dead_ends

def ptx_trap = @llvm.trap() | @llvm.ubsantrap(_)
def ptx_exit = asm[sideeffect]("exit;", "")()
def has_exited = follows(asm("exit;", _)() | @llvm.nvvm.exit())

# Before LLVM 17 an unreachable block runs into the next one, and ptxas takes that false edge for
# divergence around a barrier. A trap alone does not end a block for ptxas; `exit` does.
# https://github.com/JuliaGPU/CUDA.jl/issues/1746
rule exit_after_trap: unreachable where backend < 17 && follows(ptx_trap) => ptx_exit; unreachable

# A block that was never meant to be reached should not leave quietly, so it traps first.
# https://github.com/JuliaGPU/CUDA.jl/issues/1746
rule trap_and_exit: unreachable where backend < 17 && !follows(ptx_trap) && !has_exited
  => @llvm.trap(); ptx_exit; unreachable

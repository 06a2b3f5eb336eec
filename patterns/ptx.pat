# NVIDIA's PTX, by way of LLVM's NVPTX back end.

# The compute capability, as in `-mcpu=sm_75`.
fact sm = 75
# The major version of the LLVM that will compile the output.
fact backend = 22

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
def polish(%r, %e) = @llvm.fma(@llvm.fma(%e, %e, %e), %r, %r)
def refined(%r, %y) = polish(%r, @llvm.fma(%r, fneg(%y), 1.0))

# The approximate instructions take one lane at a time.
rule fast_lanes: fdiv[afn](_: <_ x double>, _) | @llvm.sqrt[afn](_: <_ x double>) => lanewise

# NVPTX has no fast `double` division. One cubic step refines the hardware's reciprocal.
rule fast_div_finite: fdiv[afn, ninf](%x: double, %y) => fmul(%x, refined(rcp(%y), %y))
  assume "`afn` allows an approximation"

# The step gives NaN where the reciprocal is 0 or infinite, and there the reciprocal is already exact.
rule fast_div: fdiv[afn](%x: double, %y) =>
    %r = rcp(%y);
    %better = refined(%r, %y);
    fmul(%x, select(fcmp[uno](%better, %better), %r, %better))
  assume "`afn` allows an approximation"

# NVPTX has no fast `double` square root. At 0 and +infinity the product would be NaN.
rule fast_sqrt: @llvm.sqrt[afn](%x: double) =>
    select(or(fcmp[oeq](%x, 0.0), fcmp[oeq](%x, inf)), %x, fmul(%x, rsqrt(%x)))
  assume "`afn` allows an approximation"

# The hardware computes the reciprocal of a root in one step.
rule fast_rsqrt: fdiv[afn](1.0, @llvm.sqrt[afn](%x: double)) => rsqrt(%x)
  assume "`afn` allows an approximation"

"""The functions whose results are approximate, and the kernels that apply and time them."""

from dataclasses import dataclass

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"\n'
# Makes `%i` the number of the thread in the grid.
THREAD = """  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %start = mul i32 %block, %size
  %i = add i32 %start, %lane"""


@dataclass(frozen=True)
class Function:
    """`body` computes `%r` from `%x` and `%y`. `reference` names what it should compute."""

    name: str
    type: str
    reference: str
    body: str
    # With `ninf`, nothing is promised where an operand or the result is infinite.
    finite_only: bool = False

    @property
    def symbol(self) -> str:
        return f"{self.name}_{self.type}"


ROOT = "call afn double @llvm.sqrt(double %x)"

FAST = [
    Function("fast_div", "double", "divide", "%r = fdiv afn double %x, %y"),
    Function("fast_div_finite", "double", "divide", "%r = fdiv afn ninf double %x, %y", finite_only=True),
    Function("fast_sqrt", "double", "sqrt", f"%r = {ROOT}"),
    Function("fast_rsqrt", "double", "rsqrt", f"%root = {ROOT}\n%r = fdiv afn double 1.0, %root"),
]

UNARY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
         "exp", "exp2", "exp10", "log", "log2", "log10")
PAIRED = {"sincos": ("sin", "cos"), "sincospi": ("sinpi", "cospi"), "modf": ("fraction", "trunc")}


def libdevice_functions(t: str) -> list[Function]:
    bodies = {op: (op, f"%r = call {t} @llvm.{op}({t} %x)") for op in UNARY}
    bodies |= {op: (op, f"%r = call {t} @llvm.{op}({t} %x, {t} %y)") for op in ("pow", "atan2")}
    # A constant exponent would be left to the back end.
    bodies["powi"] = ("inverse_square", f"%n = freeze i32 -2\n%r = call {t} @llvm.powi({t} %x, i32 %n)")
    pair = f"{{{t}, {t}}}"
    for op, fields in PAIRED.items():
        for index, field in enumerate(fields):
            call = f"%pair = call {pair} @llvm.{op}({t} %x)"
            bodies[f"{op}_{field}"] = (field, f"{call}\n%r = extractvalue {pair} %pair, {index}")
    for op in ("lround", "llround", "lrint", "llrint"):
        bodies[op] = (op.lstrip("l"), f"%n = call i64 @llvm.{op}({t} %x)\n%r = sitofp i64 %n to {t}")
    return [Function(name, t, reference, body) for name, (reference, body) in bodies.items()]


LIBDEVICE = [function for t in ("half", "float", "double") for function in libdevice_functions(t)]

TIMED_TURNS = 4096


def module(functions: list[Function]) -> str:
    return TRIPLE + "".join(map(kernels, functions))


def kernels(function: Function) -> str:
    """`apply_*` stores the function of each pair. `time_*` sums it over a run of nearby pairs."""
    t, symbol = function.type, function.symbol
    start = f"""(ptr %xs, ptr %ys, ptr %results) {{
entry:
{THREAD}
  %px = getelementptr {t}, ptr %xs, i32 %i
  %py = getelementptr {t}, ptr %ys, i32 %i
  %result = getelementptr {t}, ptr %results, i32 %i
  %x0 = load {t}, ptr %px
  %y0 = load {t}, ptr %py"""
    apply = f"""
define internal {t} @{symbol}({t} %x, {t} %y) alwaysinline {{
{function.body}
  ret {t} %r
}}

define ptx_kernel void @apply_{symbol}{start}
  %r = call {t} @{symbol}({t} %x0, {t} %y0)
  store {t} %r, ptr %result
  ret void
}}
"""
    time = f"""
define ptx_kernel void @time_{symbol}{start}
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %x = phi {t} [%x0, %entry], [%x1, %loop]
  %sum = phi {t} [0.0, %entry], [%sum1, %loop]
  %x1 = fadd {t} %x, %y0
  %r = call {t} @{symbol}({t} %x, {t} %x1)
  %sum1 = fadd {t} %sum, %r
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, {TIMED_TURNS}
  br i1 %more, label %loop, label %done
done:
  store {t} %sum1, ptr %result
  ret void
}}
"""
    return apply + time if function in FAST else apply

"""Generated modules and rules for the benchmark."""

TYPES = ("i32", "i64")

# One step of a long function. `h` is the number of the step before.
STEPS = {
    "smin": "%v{i} = call i64 @llvm.smin.i64(i64 %v{h}, i64 %x{i})",
    "byte GEPs": """%a{i} = getelementptr i8, ptr %p, i64 %x{i}
%b{i} = getelementptr i8, ptr %a{i}, i64 %v{h}
%v{i} = load i64, ptr %b{i}""",
    "bounds checks": """%in{i} = icmp ult i64 %x{i}, %v0
br i1 %in{i}, label %ok{i}, label %out{i}
out{i}:
call void @llvm.trap()
unreachable
ok{i}:
%v{i} = xor i64 %v{h}, %x{i}""",
}

DECLARATIONS = """
declare i64 @llvm.smin.i64(i64, i64)
declare void @llvm.trap()
"""

CALLS_OCML = """
declare float @__ocml_tanh_f32(float)
define float @f(float %x) {
  %r = call float @__ocml_tanh_f32(float %x)
  ret float %r
}
"""

WIDEN = "rule widen: param(%x): i16 => trunc(param(zext(%x): i32))\n"

OWN_RULE = "@my_abs(%x: float) => @llvm.fabs(%x)\n"

LIBRARY_RULES = """
import "exits.pat"
stage builtins
rule one for op in (fabs, sqrt): @llvm.{op}(%x: T) => @builtin.{op}.{T}(%x)
rule two for op in (smin, smax): @llvm.{op}(%a: T, %b) => @builtin.{op}.{T}(%a, %b)
"""


def function(steps: list[str]) -> str:
    """A module with one function that takes these steps, each on a value of its own."""
    body = [
        f"%x{i} = load volatile i64, ptr %p\n{step.format(i=i, h=i - 1)}"
        for i, step in enumerate(steps, start=1)
    ]
    text = "\n".join(body)
    return f"define i64 @k(ptr %p, i64 %v0) {{\n{text}\nret i64 %v{len(steps)}\n}}\n{DECLARATIONS}"


def kernel(number: int) -> str:
    """A function of some 20 to 200 instructions, with bounds checks among other steps."""
    kinds = list(STEPS.values())
    return function([kinds[(number + step * step) % len(kinds)] for step in range(5 + number % 40)])


def chain(length: int) -> str:
    """Local functions with one `i16` parameter, each of which calls the next."""
    links = [
        f"define internal i16 @f{n}(i16 %x) {{\n%y = add i16 %x, 1\n%r = call i16 @f{n + 1}(i16 %y)\nret i16 %r\n}}"
        for n in range(1, length)
    ]
    last = f"define internal i16 @f{length}(i16 %x) {{\nret i16 %x\n}}"
    first = "define i16 @main() {\n%r = call i16 @f1(i16 0)\nret i16 %r\n}"
    return "\n".join([first, *links, last, ""])


def idle_rules(count: int) -> str:
    """Rules that match nothing, on common opcodes and on callees that no module has."""
    shapes = (
        "@absent.{n}(%x: {ty}) => %x",
        "add(%x: {ty}, {big}) => %x",
        "fmul(@absent.{n}(%x), %y) => %y",
        "icmp[eq](%x: {ty}, {big}) => false",
    )
    lines = (
        shapes[n % len(shapes)].format(n=n, ty=TYPES[n // len(shapes) % 2], big=1_900_000_001 + n)
        for n in range(count)
    )
    return "stage builtins\n" + "\n".join(lines) + "\n"

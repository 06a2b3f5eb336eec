//! Which instructions `check_signature` accepts.

use gpufix_dsl::{Datum, Expr, NodeId, NodeKind, Op, Operand, Property, Type, Variables, check_signature};
use insta::assert_snapshot;

use crate::compile;

fn value(written: &Expr) -> Datum {
    written.evaluate(&mut Variables(Vec::new()))
}

/// Checks `OPCODE[PROPERTIES] | OPERANDS | RESULT`. An operand is a type, or `NUMBER: TYPE`.
fn verdict(instruction: &str) -> Result<(), String> {
    let [head, operands, result] = instruction.split(" | ").collect::<Vec<_>>()[..] else {
        panic!("{instruction}")
    };
    let operands = operands.split("; ").filter(|it| *it != "-");
    let operands: Vec<_> =
        operands.map(|it| if it.contains(':') { it.into() } else { format!("_: {it}") }).collect();
    let set = compile(&format!("illegal {head} \"\"\nillegal @f({}): {result} \"\"", operands.join(", ")));
    let (head, call) = (set.rules[0].nodes.last().unwrap().operation().unwrap(), &set.rules[1]);
    let type_of = |node: NodeId| value(&call[node].ascriptions[0].0).as_type().unwrap().clone();
    let nodes = call[call.root.node].children();
    let types: Vec<Type> = nodes.iter().map(|&node| type_of(node)).collect();
    let constant =
        |node: NodeId| if let NodeKind::Number(it) = &call[node].kind { value(it).to() } else { None };
    let operands: Vec<_> =
        nodes.iter().zip(&types).map(|(&node, ty)| Operand { ty, constant: constant(node) }).collect();
    let property = |wanted: Property| head.property(wanted).map_or(Datum::Absent, value);
    check_signature(head.op.unwrap_or(Op::Call), &property, &type_of(call.root.node), &operands)
}

#[test]
fn valid_instructions() {
    for instruction in [
        "add | <2 x i8>; <2 x i8> | <2 x i8>",
        "icmp[eq] | <2 x ptr>; <2 x ptr> | <2 x i1>",
        "bitcast | ptr | <1 x ptr>",
        "bitcast | i32 | i32",
        "bitcast | <256 x i32> | x86_amx",
        "select | i1; <2 x i8>; <2 x i8> | <2 x i8>",
        "phi | i8; label; i8; label | i8",
        "phi | - | i8",
        "shufflevector[mask = (3, -1, 0)] | <2 x i8>; <2 x i8> | <3 x i8>",
        "shufflevector[mask = (0, 0)] | <vscale x 4 x i8>; <vscale x 4 x i8> | <vscale x 2 x i8>",
        "insertvalue[indices = (1, 0)] | {i8, [2 x half]}; half | {i8, [2 x half]}",
        "getelementptr[type = {i8, [2 x <4 x i8>]}] | ptr; i64; 1: i32; i8; i16 | ptr",
        "getelementptr[type = {i8, i8}] | ptr; <2 x i64>; 1: <2 x i32> | <2 x ptr>",
        "alloca[type = i8] | i64 | ptr addrspace(5)",
        "load[acquire, scope = \"block\"] | ptr | <2 x half>",
        "store[align = 4294967296] | [0 x i8]; ptr | void",
        "cmpxchg[release, failure = seq_cst] | ptr; ptr; ptr | {ptr, i1}",
        "atomicrmw[fadd, monotonic] | ptr; <2 x half> | <2 x half>",
        "switch[cases = (0, 255)] | i8 | void",
        "call | token; metadata | void",
        "ret | - | void",
    ] {
        assert_eq!(verdict(instruction), Ok(()), "{instruction}");
    }
}

#[test]
fn invalid_instructions() {
    let instructions = [
        "add | i8 | i8",
        "icmp[eq] | i32; ptr | i1",
        "icmp | i32; i32 | i1",
        "zext | i8 | i8",
        "fptrunc | bfloat | half",
        "bitcast | <2 x ptr> | ptr",
        "select | i1; token; token | token",
        "phi | i8; i8 | i8",
        "shufflevector[mask = (4, 0)] | <2 x i8>; <2 x i8> | <2 x i8>",
        "shufflevector[mask = (0, 1)] | <vscale x 2 x i8>; <vscale x 2 x i8> | <vscale x 2 x i8>",
        "extractvalue[indices = 2] | {i8, i8} | i8",
        "getelementptr[type = {i8, i8}] | ptr; i64; 1: i64 | ptr",
        "getelementptr[type = i8] | ptr; i64; i64 | ptr",
        "getelementptr[type = i8] | <4 x ptr>; <2 x i64> | <2 x ptr>",
        "alloca[type = void] | i32 | ptr",
        "load | ptr | token",
        "load[release] | ptr | i8",
        "load[acquire] | ptr | i24",
        "load[scope = \"block\"] | ptr | i8",
        "store[align = 3] | i8; ptr | void",
        "fence[monotonic] | - | void",
        "cmpxchg[acquire, failure = release] | ptr; i8; i8 | {i8, i1}",
        "cmpxchg[acquire, failure = acquire] | ptr; float; float | {float, i1}",
        "atomicrmw[add, monotonic] | ptr; float | float",
        "switch[cases = (1, 256)] | i8 | void",
        "switch[cases = (1, 1)] | i8 | void",
        "call | label | void",
    ];
    assert_snapshot!(instructions.map(|it| verdict(it).expect_err(it)).join("\n"), @r"
    `add` cannot have 1 operands
    in operand 2 of `icmp`, expected `i32`, found `ptr`
    this `icmp` needs its `predicate`
    `zext` cannot cast `i8` to itself
    in the result of `fptrunc`, this cannot cast `bfloat` to `half`
    in the result of `bitcast`, this cannot cast `<2 x ptr>` to `ptr`
    `select` cannot give a `token`
    in operand 2 of `phi`, expected a block, found `i8`
    two of `<2 x i8>` have no lane 4
    the `mask` for `<vscale x 2 x i8>` must be all 0 or all -1
    in operand 1 of `extractvalue`, expected a type that has this part, found `{ i8, i8 }`
    an index into `{ i8, i8 }` must be a constant `i32`
    `i8` has no parts to index
    `<4 x ptr>` and `<2 x ptr>` differ in their lanes
    `void` has no size
    `token` has no size
    the `ordering` of `load` cannot be `release`
    `i24` cannot be atomic, since its size in bytes is no power of two
    a `load` that is not atomic has no `scope`
    an alignment is a power of two up to 2^32, not 3
    the `ordering` of `fence` cannot be `monotonic`
    the `failure` of `cmpxchg` cannot be `release`
    this atomic `cmpxchg` needs an integer or a pointer, not `float`
    this atomic `atomicrmw` needs a scalar integer, not `float`
    the case 256 does not fit in `i8`
    the case 1 comes twice
    operand 1 of a call cannot be `label`
    ");
}

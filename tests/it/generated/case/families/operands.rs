//! An instruction of any kind is built again, in each way that a term can be written.

use super::{Effect, Piece};

struct Shape {
    /// What stands before the operands, in the match and in the term.
    head: &'static str,
    /// A type and a value for each.
    operands: &'static [&'static str],
    effect: Effect,
    /// It refers to the operands as `#0`, `#1` and `#2`.
    code: &'static str,
}

const fn pure(head: &'static str, operands: &'static [&'static str], code: &'static str) -> Shape {
    Shape { head, operands, effect: Effect::None, code }
}

const fn acting(head: &'static str, operands: &'static [&'static str], code: &'static str) -> Shape {
    Shape { head, operands, effect: Effect::Any, code }
}

const INTEGERS: &[&str] = &["i32 %small", "i32 %tiny"];
const FLOATS: &[&str] = &["float %float", "float 4.0"];

#[rustfmt::skip]
const SHAPES: &[Shape] = &[
    pure("sub", INTEGERS, "%r = sub <?nsw ?>i32 #0, #1"),
    pure("add", INTEGERS, "%r = add <?nuw ?><?nsw ?>i32 #0, #1"),
    pure("shl", INTEGERS, "%r = shl <?nuw ?><?nsw ?>i32 #0, #1"),
    pure("sdiv", &["i32 %small", "i32 -1"], "%r = sdiv <?exact ?>i32 #0, #1"),
    pure("or", &["i32 %small", "i32 256"], "%r = or <?disjoint ?>i32 #0, #1"),
    pure("icmp", INTEGERS, "%v = icmp <?20:samesign ?><?ult|sge|eq?> i32 #0, #1\n%r = zext i1 %v to i32"),
    pure("fcmp", FLOATS, "%v = fcmp <?nnan ?><?olt|uge?> float #0, #1\n%r = zext i1 %v to i32"),
    pure("fdiv", FLOATS,
        "%v = fdiv <?nnan ninf ?>float #0, #1<?, !fpmath !{float 2.5}?>
         %r = fptosi float %v to i32"),
    pure("trunc", &["i32 %small"],
        "%v = trunc <?19:nuw nsw ?>i32 #0 to i16
         %r = zext <?nneg ?>i16 %v to i32"),
    pure("sext", &["i8 %byte"], "%r = sext i8 #0 to i32"),
    pure("select", &["i1 %test", "i32 %a", "i32 %b"],
        "%r = select i1 #0, i32 #1, i32 #2<?, !prof !{!\"branch_weights\", i32 1, i32 9}?>\
         <?, !unpredictable !{}?>"),
    pure("extractelement", &["<4 x i32> %vector", "i32 %lane"], "%r = extractelement <4 x i32> #0, i32 #1"),
    pure("insertelement", &["<4 x i32> %vector", "i32 %small", "i32 %lane"],
        "%v = insertelement <4 x i32> #0, i32 #1, i32 #2\n%r = extractelement <4 x i32> %v, i32 1"),
    pure("shufflevector", &["<4 x i32> %vector", "<4 x i32> %lanes"],
        "%v = shufflevector <4 x i32> #0, <4 x i32> #1, <2 x i32> <i32 poison, i32 <?2|4?>>
         %r = extractelement <2 x i32> %v, i32 1"),
    pure("insertvalue", &["[2 x i32] [i32 5, i32 6]", "i32 %a"],
        "%v = insertvalue [2 x i32] #0, i32 #1, <?0|1?>\n%r = extractvalue [2 x i32] %v, 1"),
    pure("@llvm.umin", INTEGERS,
        "%r = <?tail ?>call <?noundef ?><?19:range(i32 0, 9) ?>i32 \
         @llvm.umin.i32(i32 <?noundef ?>#0, i32 #1)"),
    pure("switch", &["i32 %lane"],
        "switch i32 #0, label %other [ i32 1, label %on i32 2, label %on ]
         other:\nbr label %on\non:\n%r = phi i32 [ %a, %body ], [ %a, %body ], [ %b, %other ]"),
    pure("br", &["i1 %test"],
        "br i1 #0, label %other, label %on<?, !prof !{!\"branch_weights\", i32 1, i32 9}?>
         other:\nbr label %on\non:\n%r = phi i32 [ %a, %body ], [ %b, %other ]"),
    acting("getelementptr", &["ptr %p", "i32 %lane", "i32 1"],
        "%v = getelementptr <?inbounds |19:nusw nuw |?>[3 x i16], ptr #0, i32 #1, i32 #2
         %r = load i32, ptr %v, align 1"),
    acting("alloca", &["i32 %tiny"],
        "%v = alloca i64, i32 #0, align 32\nstore i64 %long, ptr %v, align 32
         %r = load volatile i32, ptr %v, align 32"),
    acting("load[volatile = _, ordering = _]", &["ptr %cell"],
        "%r = load <?i32, ptr #0|volatile i32, ptr #0|atomic i32, ptr #0 acquire?>, align 8\
         <?, !noundef !{}?>"),
    acting("store", &["i32 %a", "ptr %cell"],
        "store i32 #0, ptr #1, align <?1|8?><?, !nontemporal !{i32 1}?>\n%r = shl i32 %b, 1"),
    acting("atomicrmw", &["ptr %cell", "i32 %a"],
        "%r = atomicrmw <?volatile ?><?sub|xchg|umax?> ptr #0, i32 #1 \
         <?syncscope(\"singlethread\") ?>release, align 8"),
    acting("cmpxchg", &["ptr %cell", "i32 %a", "i32 %b"],
        "store i32 %small, ptr %cell\n%v = cmpxchg ptr #0, i32 #1, i32 #2 acq_rel monotonic, align 4
         %r = extractvalue { i32, i1 } %v, 0"),
];

pub(super) fn rebuilt(piece: &mut Piece<'_, '_>) {
    let shape = &SHAPES[piece.choices.below(SHAPES.len())];
    let wrapped = piece.choices.below(shape.operands.len());
    let operand = shape.operands[wrapped];
    piece.code(&format!("%wrapped = select i1 %test, {operand}, {operand}"));
    let mut code = shape.code.to_owned();
    for (position, operand) in shape.operands.iter().enumerate() {
        let value = if position == wrapped { "%wrapped" } else { value_of(operand) };
        code = code.replace(&format!("#{position}"), value);
    }
    piece.code(&code);
    piece.does(shape.effect);
    if shape.head == "@llvm.umin" {
        piece.declare("i32 @llvm.umin.i32(i32, i32)");
    }

    let head = if piece.choices.one_in(3) { "_" } else { shape.head };
    let opcode = head.split('[').next().unwrap();
    let has_flags = ["sub", "add", "shl", "sdiv", "or", "fdiv", "getelementptr"].contains(&head);
    let flags = if has_flags && piece.choices.one_in(2) { "[..f]" } else { "" };
    let [matched, built] = operand_lists(piece, shape.operands.len(), wrapped);
    piece.rule(&format!("{head}{flags}({matched}) => {opcode}{flags}({built})"));
    piece.output_lacks("%wrapped =");
}

/// The value in a typed operand.
fn value_of(operand: &str) -> &str {
    let type_end = operand.find(['>', ']']).map_or_else(|| operand.find(' ').unwrap(), |bracket| bracket + 1);
    &operand[type_end + 1..]
}

/// The operands of the match and of the term.
fn operand_lists(piece: &mut Piece<'_, '_>, count: usize, wrapped: usize) -> [String; 2] {
    let names = |range: std::ops::Range<usize>| range.map(|at| format!("%o{at}")).collect();
    let before: Vec<String> = match piece.choices.below(3) {
        0 => names(0..wrapped),
        1 => vec!["_".into(); wrapped],
        _ => vec!["..%before".into()],
    };
    let is_positional = !before.contains(&"..%before".into());
    let after: Vec<String> = match piece.choices.below(4) {
        1 if is_positional => vec!["_".into(); count - wrapped - 1],
        2 if is_positional => vec!["..".into()],
        3 => vec!["..%after".into()],
        _ => names(wrapped + 1..count),
    };
    ["select(_, %same, %same)", "%same"]
        .map(|middle| [&before[..], &[middle.into()], &after[..]].concat().join(", "))
}

/// Every user of a common input is built again, in the other pieces of the case too.
pub(super) fn everywhere(piece: &mut Piece<'_, '_>) {
    let (input, equal) = piece.choices.pick(&[
        ("and(%x: i32, 255)", "urem(%x, 256)"),
        ("trunc(%x: i32): i8", "extractelement(bitcast(%x): <4 x i8>, 0: i32)"),
        ("icmp[slt](%x: i32, %y)", "xor(icmp[sge](%x, %y), true)"),
        ("getelementptr[type = i8](%x, C: i64)", "inttoptr(add(ptrtoint(%x): i64, C)): ptr"),
    ]);
    piece.rule(&format!("_(..%before, {input}, ..%after) => _(..%before, {equal}, ..%after)"));
    piece.code(
        "store i8 %byte, ptr %cell, align 8
         %v = load i32, ptr %cell, align 8
         %r = select i1 %test, i32 %small, i32 %v",
    );
    piece.does(Effect::Writes);
}

/// A term without parentheses takes all of the root's operands.
pub(super) fn bare(piece: &mut Piece<'_, '_>) {
    match piece.choices.below(3) {
        0 => {
            piece.code("%r = atomicrmw <?volatile ?><?sub|umin?> ptr %cell, i32 %a release, align 8");
            piece.does(Effect::Any);
            piece.rule("atomicrmw[release] => atomicrmw[seq_cst]");
        }
        1 => {
            let access = piece.access("%q", 0);
            piece.code(&format!("store i16 %short, ptr %q, {access}\n%r = load i32, ptr %p, align 1"));
            piece.does(Effect::Writes);
            piece.rule("store(_: i16, _) => store[volatile]");
        }
        _ => {
            piece.code("%r = srem i32 %a, %tiny");
            piece.twin(
                "define i32 @remainder$(i32 %x, i32 %y) {
                 %quotient = sdiv i32 %x, %y
                 %most = mul i32 %quotient, %y
                 %r = sub i32 %x, %most
                 ret i32 %r
                 }",
            );
            piece.rule("srem(_: i32, add(_, 1)) => @remainder$");
        }
    }
}

/// Operands change places, or an operation becomes another whose flags would not hold.
pub(super) fn swapped(piece: &mut Piece<'_, '_>) {
    #[rustfmt::skip]
    let (rule, code) = piece.choices.pick(&[
        ("sub(%x: i32, %y = add(_, 1)) => sub(0, sub(%y, %x))", "%r = sub <?nuw ?><?nsw ?>i32 8, %tiny"),
        ("icmp[ult](%x = and(_, 255), %y) => xor(icmp[ule](%y, %x), true)",
         "%v = icmp <?20:samesign ?>ult i32 %small, %tiny\n%r = zext i1 %v to i32"),
        ("select(xor(%c, true), %x, %y) => <?select|_?>(%c, %y, %x)",
         "%not = xor i1 %test, true\n%r = select i1 %not, i32 %a, i32 %b"),
        ("br(xor(%c, true), ^yes, ^no) => br(%c, ^no, ^yes)",
         "%not = xor i1 %test, true\nbr i1 %not, label %other, label %on
          other:\nbr label %on\non:\n%r = phi i32 [ %a, %body ], [ %b, %other ]"),
        ("add(%x: i32, sub(0, %y)) => sub(%x, %y)",
         "%v = sub <?nsw ?>i32 0, %tiny\n%r = add <?nuw ?>i32 0, %v"),
        ("add(add(%x, %y = and(_, 255)), -255) => add(add(%x, -255), %y)",
         "%high = or i32 %b, -2147483648\n%v = add <?nsw ?>i32 %high, %small\n%r = add i32 %v, -255"),
        ("zext(xor(%x: i8, -1)): i32 => xor(zext(%x): i32, 255)",
         "%high = or i8 %byte, -128\n%v = xor i8 %high, -1\n%r = zext <?nneg ?>i8 %v to i32"),
    ]);
    piece.rule(rule);
    piece.code(code);
}

//! The encoding against LLVM's constant folder, on seeded random inputs.
//!
//! Each sample is one instruction on constants. `opt` folds it, and the prover must then prove that
//! the instruction gives exactly that. Every other sample pins an operand with a guard instead of a
//! constant, which makes z3 solve for it and not just evaluate.

use std::io::Write;
use std::process::{Command, Stdio};

use dsl::{Datum, FLOAT_PREDICATES, INT_PREDICATES, NoImports, Source, Type, literal};
use gpufix_prover::{DEFAULT_LIMIT, Prover, Verdict, items};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const SAMPLES_PER_OPERATION: usize = 8;

const INTS: &[&str] = &["i1", "i5", "i8", "i16", "i32", "i64"];
const FLOATS: &[&str] = &["half", "bfloat", "float", "double"];

/// The operations, by the types of their operands and result: `i` and `f` are an integer and a
/// float of any width, `o` is a result with its overflow bit, `m` a mask of classes, `k` a scale, and the
/// other letters are fixed types.
const OPERATIONS: &[(&str, &str)] = &[
    ("ii>i", "add sub mul udiv sdiv urem srem shl lshr ashr and or xor"),
    (
        "ii>i",
        "llvm.smin llvm.smax llvm.umin llvm.umax llvm.sadd.sat llvm.uadd.sat llvm.ssub.sat llvm.usub.sat",
    ),
    ("ii>o", "llvm.sadd.with.overflow llvm.uadd.with.overflow llvm.ssub.with.overflow"),
    ("ii>o", "llvm.usub.with.overflow llvm.smul.with.overflow llvm.umul.with.overflow"),
    ("ii>b", "icmp icmp icmp"),
    ("ib>i", "llvm.abs llvm.ctlz llvm.cttz"),
    ("i>i", "llvm.ctpop llvm.bitreverse"),
    ("w>w", "llvm.bswap"),
    ("iii>i", "llvm.fshl llvm.fshr"),
    ("bii>i", "select"),
    ("w>n", "trunc"),
    ("n>w", "zext sext"),
    ("ff>f", "fadd fsub fmul fdiv llvm.copysign llvm.minimum llvm.maximum llvm.minnum llvm.maxnum"),
    ("ff>f", "llvm.minimumnum llvm.maximumnum"),
    ("ff>b", "fcmp fcmp fcmp fcmp"),
    (
        "f>f",
        "fneg llvm.fabs llvm.floor llvm.ceil llvm.trunc llvm.rint llvm.round llvm.roundeven llvm.nearbyint",
    ),
    ("s>s", "llvm.sqrt"),
    ("hh>h", "frem frem"),
    ("fn>f", "llvm.ldexp llvm.ldexp"),
    ("fff>f", "llvm.fma"),
    ("f>i", "fptosi fptoui llvm.fptosi.sat llvm.fptoui.sat"),
    ("i>f", "sitofp uitofp sitofp uitofp"),
    ("d>h", "fptrunc"),
    ("d>s", "fptrunc"),
    ("h>s", "fpext"),
    ("ii>n", "llvm.scmp llvm.ucmp"),
    ("fm>b", "llvm.is.fpclass llvm.is.fpclass llvm.is.fpclass llvm.is.fpclass"),
    ("nnk>n", "llvm.smul.fix llvm.smul.fix llvm.smul.fix.sat llvm.smul.fix.sat"),
];

struct Sample {
    /// An opcode with its predicate, or an intrinsic.
    operation: String,
    operands: Vec<(Type, u64)>,
    result: Type,
}

struct Random(TestRunner);

impl Random {
    fn draw<T: std::fmt::Debug>(&mut self, strategy: impl Strategy<Value = T>) -> T {
        strategy.new_tree(&mut self.0).unwrap().current()
    }

    /// Bits that are often at an edge, and for a float often a small multiple of a quarter.
    fn operand(&mut self, ty: &Type) -> (Type, u64) {
        let width = ty.bits().unwrap();
        let (top, any) = (1 << (width - 1), self.draw(any::<u64>()));
        let float = |text: String| literal::encode(&Datum::Decimal(text.into()), ty)?.try_into().ok();
        let bits = match self.draw(0..6) {
            0 => self.draw(select(vec![0, 1, top, top - 1, u64::MAX])),
            1 if ty.float().is_some() => float("inf".into()).unwrap_or(0) | any & top,
            1..4 => {
                float(format!("{:?}", self.draw(-24..24) as f64 / 4.0)).unwrap_or(any % u64::from(width + 1))
            }
            _ => any,
        };
        (ty.clone(), bits & u64::MAX >> (64 - width))
    }

    fn sample(&mut self, operation: &str, shape: &str) -> Sample {
        let (int, float) = (self.draw(select(INTS)), self.draw(select(FLOATS)));
        let names = [
            ("i", int),
            ("f", float),
            ("b", "i1"),
            ("n", "i8"),
            ("w", "i64"),
            ("h", "half"),
            ("s", "float"),
            ("d", "double"),
        ];
        let ty = |letter: &str| Type::named(names.iter().find(|row| row.0 == letter).unwrap().1).unwrap();
        let (operands, result) = shape.split_once('>').unwrap();
        let operation = match operation {
            "icmp" => format!("icmp {}", self.draw(select(INT_PREDICATES))),
            "fcmp" => format!("fcmp {}", self.draw(select(FLOAT_PREDICATES))),
            _ => operation.into(),
        };
        let result = if result == "o" { Type::tuple(vec![ty("i"), ty("b")]) } else { ty(result) };
        let operand = |letter| match letter {
            'm' => (Type::int(32), self.draw(0..1024u64)),
            'k' => (Type::int(32), self.draw(0..8u64)),
            _ => self.operand(&ty(&letter.to_string())),
        };
        let operands = operands.chars().map(operand).collect();
        Sample { operation, operands, result }
    }
}

impl Sample {
    /// The result is compared as an integer; of a pair, as its two parts side by side.
    fn width(&self) -> u32 {
        self.result.bits().unwrap_or(128)
    }

    fn function(&self, index: usize) -> String {
        let constant = |(ty, bits): &(Type, u64)| match ty.float() {
            Some(float) => format!("bitcast (i{} {bits} to {ty})", float.bits()),
            None => bits.to_string(),
        };
        let typed: Vec<_> = self.operands.iter().map(|it| format!("{} {}", it.0, constant(it))).collect();
        let (operation, result, width) = (&self.operation, &self.result, self.width());
        let instruction = match &self.operands[..] {
            _ if operation.starts_with("llvm.") => {
                format!("call {result} @{operation}({})", typed.join(", "))
            }
            [(from, _)] if from != result => format!("{operation} {} to {result}", typed[0]),
            [_, second] => format!("{operation} {}, {}", typed[0], constant(second)),
            _ => format!("{operation} {}", typed.join(", ")),
        };
        let as_integer = match result.field(0) {
            Some(int) => format!(
                "%a = extractvalue {result} %r, 0\n%b = extractvalue {result} %r, 1\n%c = zext {int} %a to i128\n\
                 %d = select i1 %b, i128 {}, i128 0\n%bits = or i128 %c, %d",
                1u128 << 64
            ),
            None => format!("%bits = bitcast {result} %r to i{width}"),
        };
        format!("define i{width} @f{index}() {{\n%r = {instruction}\n{as_integer}\nret i{width} %bits\n}}\n")
    }

    /// A rule that says that the result is `folded`.
    fn rule(&self, folded: &str, pinned: bool) -> String {
        let operand = |(index, (ty, bits)): (usize, &(Type, u64))| {
            let value = if pinned && index == 0 { "%x".into() } else { bits.to_string() };
            let int = format!("{value}: i{}", ty.bits().unwrap());
            if ty.float().is_some() { format!("bitcast({int}): {ty}") } else { int }
        };
        let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
        let head = match self.operation.split_once(' ') {
            Some((opcode, predicate)) => format!("{opcode}[predicate = {predicate}]"),
            None => self.operation.replace("llvm.", "@llvm."),
        };
        let term = format!("{head}({}): {}", operands.join(", "), self.result);
        let term = match self.result.field(0) {
            Some(_) => format!(
                "or(zext(extractvalue[indices = 0]({term})): i128, select(extractvalue[indices = 1]({term}), {}, 0))",
                1u128 << 64
            ),
            None => format!("bitcast({term}): i{}", self.width()),
        };
        let guard =
            if pinned { format!("where unsigned(%x) == {}", self.operands[0].1) } else { String::new() };
        let number = folded.parse::<i128>().map(|bits| literal::wrap(&bits.into(), self.width()));
        let is_nan = number.is_ok_and(|bits| {
            self.result.float().is_some() && literal::decode(&bits, &self.result) == Datum::Absent
        });
        // Where LLVM leaves a choice, its folder makes one, and that must be among ours.
        let chooses = ["llvm.minnum", "llvm.maxnum", "llvm.smul.fix", "llvm.smul.fix.sat"];
        let is_open = is_nan || folded == "poison" || chooses.contains(&&*self.operation);
        format!("{term} {guard} {} {folded}", if is_open { "=>" } else { "<=>" })
    }
}

/// What each function returns after folding.
fn fold(module: &str) -> Vec<String> {
    let folder = std::env::var("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    let mut opt = Command::new(format!("{folder}/opt"));
    let mut opt = opt
        .args(["-S", "-passes=instsimplify"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    opt.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
    let output = String::from_utf8(opt.wait_with_output().unwrap().stdout).unwrap();
    output
        .lines()
        .filter_map(|line| Some(line.strip_prefix("  ret ")?.split_once(' ')?.1.to_owned()))
        .collect()
}

#[test]
fn every_operation_agrees_with_llvm() {
    let mut random = Random(TestRunner::deterministic());
    let mut samples = Vec::new();
    for (shape, operations) in OPERATIONS {
        for operation in operations.split(' ') {
            samples.extend((0..SAMPLES_PER_OPERATION).map(|_| random.sample(operation, shape)));
        }
    }
    let folded = fold(&samples.iter().enumerate().map(|(index, it)| it.function(index)).collect::<String>());
    assert_eq!(folded.len(), samples.len());

    // LLVM declines to fold a few, such as the root of a negative number.
    let known = samples.iter().zip(&folded).filter(|(_, folded)| !folded.starts_with('%'));
    let rules: Vec<_> =
        known.enumerate().map(|(index, (it, folded))| it.rule(folded, index % 2 == 1)).collect();
    assert!(rules.len() > samples.len() * 95 / 100, "LLVM folded {} of {}", rules.len(), samples.len());

    let set = dsl::compile(vec![Source::new("samples.pat", rules.join("\n"))], &mut NoImports);
    let set = set.unwrap_or_else(|errors| panic!("{}", errors.render(false)));
    let (items, mut verdicts): (Vec<_>, _) = (items(&set).collect(), Vec::new());
    let prover = Prover::new(DEFAULT_LIMIT).unwrap();
    prover.prove(&items, |_, verdict| verdict.map(|it| verdicts.push(it))).unwrap();
    let wrong = rules.iter().zip(verdicts).filter(|(_, verdict)| !matches!(verdict, Verdict::Proved(_)));
    let wrong: Vec<_> = wrong.map(|(rule, verdict)| format!("{rule}\n  {verdict}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

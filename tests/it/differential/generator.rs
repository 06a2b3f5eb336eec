//! Random functions that have no undefined behaviour, and whose results depend on no poison.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;

const VECTOR: &str = "<4 x i32>";

/// The values that dominate the place being written.
#[derive(Clone)]
struct Scope {
    integers: Vec<String>,
    vectors: Vec<String>,
}

pub(super) struct Generator<'r> {
    random: &'r mut TestRng,
    text: String,
    names: usize,
    block: String,
    scope: Scope,
}

impl Generator<'_> {
    /// `i32 @NAME(i32, i32, i32, ptr)`, which may read and write 64 bytes at the pointer.
    pub(super) fn function(random: &mut TestRng, name: &str) -> String {
        let integers = ["%a", "%b", "%c"].map(String::from).into();
        let scope = Scope { integers, vectors: Vec::new() };
        let mut this = Generator { random, text: String::new(), names: 0, block: "entry".into(), scope };
        let first = this.value(format!("load {VECTOR}, ptr %p, align 4"));
        this.scope.vectors.push(first);
        this.statements(14, 2);
        let (a, b) = (this.integer(), this.integer());
        let result = this.value(format!("xor i32 {a}, {b}"));
        format!(
            "define i32 @{name}(i32 %a, i32 %b, i32 %c, ptr %p) {{\nentry:\n{}  ret i32 {result}\n}}\n",
            this.text
        )
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// Recent values are likelier, so that expressions nest.
    fn integer(&mut self) -> String {
        let count = self.scope.integers.len();
        match self.below(8) {
            0 => self.pick(&["0", "1", "2", "-1", "7"]).into(),
            1..=4 => self.scope.integers[count - 1 - self.random.next_u32() as usize % 3].clone(),
            _ => self.scope.integers[self.random.next_u32() as usize % count].clone(),
        }
    }

    fn vector(&mut self) -> String {
        self.scope.vectors[self.random.next_u32() as usize % self.scope.vectors.len()].clone()
    }

    fn float(&mut self) -> String {
        let bits = if self.below(3) == 0 {
            self.pick(&["0", "-2147483648", "2143289344"]).into()
        } else {
            self.integer()
        };
        self.value(format!("bitcast i32 {bits} to float"))
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn enter(&mut self, block: &str) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block.into();
    }

    fn statements(&mut self, most: usize, depth: usize) {
        for _ in 0..=self.below(most) {
            let result = match self.below(if depth == 0 { 17 } else { 20 }) {
                0..=5 => self.arithmetic(),
                6 | 7 => self.flagged(),
                8..=10 => self.extremes(),
                11 => self.vectors(),
                12 => self.floats(),
                13 => self.memory(),
                14 => self.narrow(),
                15 => self.aggregate(),
                16 => self.check(),
                17 | 18 => self.branch(depth - 1),
                _ => self.repeat(depth - 1),
            };
            self.scope.integers.push(result);
        }
    }

    fn arithmetic(&mut self) -> String {
        let (x, y, z) = (self.integer(), self.integer(), self.integer());
        let instruction = match self.below(8) {
            0 => format!("shl i32 {x}, 1"),
            1 => format!("mul i32 {x}, 2"),
            2 => format!(
                "add i32 {}, {}",
                self.value(format!("mul i32 {x}, {y}")),
                self.value(format!("mul i32 {z}, {x}"))
            ),
            3 => format!("urem i32 {x}, {}", self.value(format!("or i32 {y}, 1"))),
            4 => format!("freeze i32 {x}"),
            _ => format!("{} i32 {x}, {y}", self.pick(&["add", "add", "sub", "mul", "xor", "and", "or"])),
        };
        self.value(instruction)
    }

    /// The result of the flagged operation is used only where it does not overflow. Beside it stands
    /// the same without the flag, which an e-graph may be tempted to merge with it.
    fn flagged(&mut self) -> String {
        let (op, x, y, z) =
            (self.pick(&["add", "sub", "mul"]), self.integer(), self.integer(), self.integer());
        let promised = self.value(format!("{op} nsw i32 {x}, {y}"));
        let user = self.pick(&["add", "mul", "sub"]);
        let used = self.value(format!("{user} i32 {promised}, {z}"));
        let checked =
            self.value(format!("call {{ i32, i1 }} @llvm.s{op}.with.overflow.i32(i32 {x}, i32 {y})"));
        let overflows = self.value(format!("extractvalue {{ i32, i1 }} {checked}, 1"));
        let twin = self.value(format!("{op} i32 {y}, {x}"));
        let doubled = self.value(format!("mul i32 {twin}, 2"));
        self.value(format!("select i1 {overflows}, i32 {doubled}, i32 {used}"))
    }

    fn extremes(&mut self) -> String {
        let op = self.pick(&["smin", "smax", "umin", "umax"]);
        let mut parts: Vec<_> = (0..2 + self.below(5)).map(|_| self.integer()).collect();
        while parts.len() > 1 {
            let (x, y) = (parts.swap_remove(self.below(parts.len())), parts.swap_remove(0));
            parts.push(self.value(format!("call i32 @llvm.{op}.i32(i32 {x}, i32 {y})")));
            if self.below(5) == 0 {
                self.scope.integers.extend(parts.last().cloned());
            }
        }
        parts.remove(0)
    }

    fn vectors(&mut self) -> String {
        let (u, v, x, lane) = (self.vector(), self.vector(), self.integer(), self.below(4));
        let u = self.value(format!("insertelement {VECTOR} {u}, i32 {x}, i32 {lane}"));
        let combined = match self.pick(&["add", "mul", "smin", "umax"]) {
            op @ ("add" | "mul") => self.value(format!("{op} {VECTOR} {u}, {v}")),
            op => self.value(format!("call {VECTOR} @llvm.{op}.v4i32({VECTOR} {u}, {VECTOR} {v})")),
        };
        self.scope.vectors.push(combined.clone());
        let op = self.pick(&["add", "xor", "smin", "umax"]);
        self.value(format!("call i32 @llvm.vector.reduce.{op}.v4i32({VECTOR} {combined})"))
    }

    /// A NaN may have any payload, so it becomes one number.
    fn floats(&mut self) -> String {
        let (x, y) = (self.float(), self.float());
        let result = match self.pick(&["minimum", "maximum", "copysign", "fabs", "floor"]) {
            op @ ("fabs" | "floor") => self.value(format!("call float @llvm.{op}.f32(float {x})")),
            op => self.value(format!("call float @llvm.{op}.f32(float {x}, float {y})")),
        };
        let is_nan = self.value(format!("fcmp uno float {result}, 0.0"));
        let bits = self.value(format!("bitcast float {result} to i32"));
        self.value(format!("select i1 {is_nan}, i32 77, i32 {bits}"))
    }

    /// The second offset is negative and narrow, so adding before extending would go astray.
    fn memory(&mut self) -> String {
        let (x, y, z) = (self.integer(), self.integer(), self.integer());
        let (up, down) = (self.value(format!("and i32 {x}, 31")), self.value(format!("or i32 {y}, -16")));
        let (up, down) =
            (self.value(format!("add i32 {up}, 16")), self.value(format!("trunc i32 {down} to i8")));
        let promise = self.pick(&["", "inbounds "]);
        let first = self.value(format!("getelementptr {promise}i8, ptr %p, i32 {up}"));
        let second = self.value(format!("getelementptr inbounds i8, ptr {first}, i8 {down}"));
        let old = self.value(format!("load i32, ptr {second}, align 1"));
        self.line(format!("store i32 {z}, ptr {second}, align 1"));
        old
    }

    fn narrow(&mut self) -> String {
        let (ty, x, y) = (self.pick(&["i8", "i16", "i24"]), self.integer(), self.integer());
        let (x, y) =
            (self.value(format!("trunc i32 {x} to {ty}")), self.value(format!("trunc i32 {y} to {ty}")));
        let result = match self.pick(&["ctpop", "bitreverse", "ctlz", "cttz", "abs", "smax"]) {
            op @ ("ctpop" | "bitreverse") => self.value(format!("call {ty} @llvm.{op}.{ty}({ty} {x})")),
            "smax" => self.value(format!("call {ty} @llvm.smax.{ty}({ty} {x}, {ty} {y})")),
            op => self.value(format!("call {ty} @llvm.{op}.{ty}({ty} {x}, i1 false)")),
        };
        self.value(format!("sext {ty} {result} to i32"))
    }

    fn aggregate(&mut self) -> String {
        let (ty, x) = ("{ i8, [2 x i32], i32 }", self.integer());
        let mut whole = self.value(format!("load {ty}, ptr %p, align 4"));
        self.line(format!("store i32 {x}, ptr %p"));
        if self.below(2) == 0 {
            let (other, condition) =
                (self.value(format!("insertvalue {ty} {whole}, i32 {x}, 2")), self.condition());
            whole = self.value(format!("select i1 {condition}, {ty} {whole}, {ty} {other}"));
        }
        let path = self.pick(&["2", "1, 0", "1, 1"]);
        self.value(format!("extractvalue {ty} {whole}, {path}"))
    }

    fn condition(&mut self) -> String {
        let (predicate, x, y) = (self.pick(&["slt", "ugt", "ne"]), self.integer(), self.integer());
        self.value(format!("icmp {predicate} i32 {x}, {y}"))
    }

    /// A trap that is never reached.
    fn check(&mut self) -> String {
        let (x, fail, next) = (self.integer(), self.name("fail"), self.name("next"));
        let odd = self.value(format!("or i32 {x}, 1"));
        let is_zero = self.value(format!("icmp eq i32 {odd}, 0"));
        self.line(format!("br i1 {is_zero}, label %{fail}, label %{next}"));
        self.enter(&fail);
        self.line("call void @llvm.trap()\n  unreachable".into());
        self.enter(&next);
        odd
    }

    fn branch(&mut self, depth: usize) -> String {
        let (condition, arms, join) =
            (self.condition(), [self.name("then"), self.name("else")], self.name("join"));
        self.line(format!("br i1 {condition}, label %{}, label %{}", arms[0], arms[1]));
        let outer = self.scope.clone();
        let entries = arms.map(|arm| {
            self.enter(&arm);
            self.statements(4, depth);
            let entry = format!("[ {}, %{} ]", self.integer(), self.block);
            self.line(format!("br label %{join}"));
            self.scope = outer.clone();
            entry
        });
        self.enter(&join);
        self.value(format!("phi i32 {}", entries.join(", ")))
    }

    fn repeat(&mut self, depth: usize) -> String {
        let (start, before, head, latch, after) =
            (self.integer(), self.block.clone(), self.name("loop"), self.name("latch"), self.name("after"));
        self.line(format!("br label %{head}"));
        self.enter(&head);
        let counter = self.value(format!("phi i32 [ 0, %{before} ], [ %{latch}.count, %{latch} ]"));
        let carried = self.value(format!("phi i32 [ {start}, %{before} ], [ %{latch}.value, %{latch} ]"));
        self.scope.integers.extend([counter.clone(), carried.clone()]);
        self.statements(5, depth);
        let last = self.integer();
        self.line(format!("br label %{latch}"));
        self.enter(&latch);
        self.line(format!("%{latch}.value = add i32 {carried}, {last}"));
        self.line(format!("%{latch}.count = add nuw i32 {counter}, 1"));
        let done = self.value(format!("icmp eq i32 %{latch}.count, 3"));
        self.line(format!("br i1 {done}, label %{after}, label %{head}"));
        self.enter(&after);
        format!("%{latch}.value")
    }
}

//! The code of a function. All that it is passed, loads and is returned goes into a hash, from which it makes all
//! that it passes and returns.

use std::fmt::Write;

use super::super::choices::Choices;
use super::super::debug::DESCRIBED;
use super::function::{Function, Way};
use super::kinds::{Access, Kind};
use super::variables::USES;

pub(super) struct Body<'c, 'b> {
    choices: &'c mut Choices<'b>,
    /// `None` for an entry.
    function: Option<&'c Function>,
    allocas: String,
    code: String,
    names: usize,
    hash: String,
    block: String,
    /// The entries of the phi in the landing pad.
    unwinding: Vec<String>,
}

impl<'c, 'b> Body<'c, 'b> {
    fn new(choices: &'c mut Choices<'b>, function: Option<&'c Function>, hash: &str) -> Self {
        Body {
            choices,
            function,
            allocas: "%cell = alloca [4 x i32], align 16\n".into(),
            code: "store <4 x i32> <i32 5, i32 6, i32 7, i32 8>, ptr %cell, align 16\n".into(),
            names: 0,
            hash: hash.into(),
            block: "start".into(),
            unwinding: Vec::new(),
        }
    }

    /// It calls each function, and leaves its result at `%memory` too.
    pub(super) fn of_entry(choices: &'c mut Choices<'b>, functions: &[Function]) -> String {
        let mut body = Body::new(choices, None, "%a");
        body.mix("%b");
        functions.iter().for_each(|callee| body.call(callee, "2"));
        body.use_variables();
        body.write("store i32 HASH, ptr %memory, align 4\nret i32 HASH", "");
        body.finish()
    }

    pub(super) fn of_function(
        choices: &'c mut Choices<'b>,
        function: &'c Function,
        callees: &[Function],
    ) -> String {
        let mut body = Body::new(choices, Some(function), "%depth");
        for (position, kind) in function.parameters.iter().enumerate() {
            writeln!(body.code, "{DESCRIBED}{} %x{position}", kind.ty).unwrap();
            if !body.choices.one_in(8) {
                body.read(kind, &format!("x{position}"));
            }
        }
        if function.is_variadic {
            body.write("%X = alloca [32 x i8], align 16\ncall void @llvm.va_start(ptr %X)", "list");
            body.compute("%X.n = va_arg ptr %list, i32");
        }
        if body.choices.one_in(2) {
            body.compute("%X.n = <?tail ?>call i32 @lane$()");
        }
        body.use_variables();
        let is_allowed = |it: &&Function| !function.is_pure || it.is_pure && it.way != Way::Table;
        let callees = Vec::from_iter(callees.iter().filter(is_allowed));
        if !callees.is_empty() {
            body.write("%deep = icmp sgt i32 %depth, 0\nbr i1 %deep, label %calls, label %leaf\nleaf:", "");
            body.leave(function);
            body.write("calls:\n%less = sub i32 %depth, 1", "");
            for _ in 0..body.choices.pick(&[1, 2, 0, 3]) {
                let callee = body.choices.pick(&callees);
                body.call(callee, "%less");
            }
        }
        body.leave(function);
        body.finish()
    }

    fn is_pure(&self) -> bool {
        self.function.is_some_and(|it| it.is_pure)
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// In the template, `X` is `name`.
    fn write(&mut self, template: &str, name: &str) {
        let text = self.choices.fill(template).replace('X', name);
        for line in text.replace("HASH", &self.hash).replace("BLOCK", &self.block).lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                self.block = label.into();
            }
            let part = if line.contains("= alloca") { &mut self.allocas } else { &mut self.code };
            writeln!(part, "{line}").unwrap();
        }
    }

    fn mix(&mut self, value: &str) {
        let name = self.fresh();
        self.write(&format!("%X.scaled = mul i32 HASH, -1640531535\n%X = add i32 %X.scaled, {value}"), &name);
        self.hash = format!("%{name}");
    }

    fn compute(&mut self, template: &str) {
        let name = self.fresh();
        self.write(template, &name);
        self.mix(&format!("%{name}.n"));
    }

    fn read(&mut self, kind: &Kind, name: &str) {
        self.write(kind.read, name);
        self.mix(&format!("%{name}.n"));
    }

    fn make(&mut self, kind: &Kind) -> String {
        let may_be_constant = self.choices.one_in(4) && (kind.access == Access::None || !self.is_pure());
        if let Some(constant) = kind.constant.filter(|_| may_be_constant) {
            return constant.into();
        }
        let name = self.fresh();
        self.write(kind.make, &name);
        format!("%{name}")
    }

    fn use_variables(&mut self) {
        for _ in 0..if self.is_pure() { 0 } else { self.choices.below(4) } {
            let code = self.choices.pick(USES);
            self.compute(code);
        }
    }

    /// One of the function's own parameters, unless it is `passed` already.
    fn forward(&mut self, kind: &Kind, passed: &[String]) -> Option<String> {
        let own = self.function?.parameters.iter().position(|&it| it == kind)?;
        Some(format!("%x{own}")).filter(|it| self.choices.one_in(2) && !passed.contains(it))
    }

    fn call(&mut self, callee: &Function, depth: &str) {
        let (name, mut values, mut sees_stack) = (self.fresh(), Vec::new(), callee.has_sret);
        if let Some(kind) = callee.result.filter(|_| callee.has_sret) {
            self.write(&format!("%X.out = alloca {}, align 8", kind.ty), &name);
            values.push(format!("%{name}.out"));
        }
        values.push(depth.into());
        for kind in &callee.parameters {
            let value = self.forward(kind, &values).unwrap_or_else(|| self.make(kind));
            sees_stack |= kind.access != Access::None && (value.starts_with("%v") || kind.is_by_value());
            values.push(value);
        }
        values.extend(callee.is_variadic.then(|| self.hash.clone()));
        let (target, promises) = (self.target(callee, &name), self.choices.one_in(2));
        let call = callee.spell(&target, &values, true, promises);
        let result = if callee.returned().is_some() { "%X = " } else { "" };
        match self.choices.below(5) {
            3 => self.invoke(&format!("{result}invoke {call}"), &name),
            4 if !callee.has_sret => self.invoke_or_not(callee, &call, &name),
            _ if sees_stack => self.write(&format!("{result}call {call}"), &name),
            _ => self.write(&format!("{result}<?tail |tail |notail |?>call {call}"), &name),
        }
        if let Some(kind) = callee.result.filter(|_| !self.choices.one_in(8)) {
            if callee.has_sret {
                self.write(&format!("%X = load {}, ptr %X.out, align 8", kind.ty), &name);
            }
            writeln!(self.code, "{DESCRIBED}{} %{name}", kind.ty).unwrap();
            self.read(kind, &name);
        }
        if callee.parameters.iter().any(|it| it.access == Access::WritesArguments) {
            self.compute("%X.p = getelementptr i8, ptr %cell, i64 4\n%X.n = load i32, ptr %X.p, align 4");
        }
    }

    fn target(&mut self, callee: &Function, call: &str) -> String {
        let name = &callee.name;
        let pointer = match callee.way {
            Way::Direct | Way::Kernel => return format!("@{name}"),
            _ if self.choices.one_in(3) => return format!("@{name}"),
            Way::MustTail => return format!("@tail.{name}"),
            Way::Alias => return format!("@alias.{name}"),
            Way::Table => format!("load ptr, ptr @pointer.{name}, align 8"),
            Way::Select => format!("select i1 true, ptr @{name}, ptr null"),
        };
        self.write(&format!("%X.callee = {pointer}"), call);
        format!("%{call}.callee")
    }

    fn invoke(&mut self, invoke: &str, name: &str) {
        self.unwinding.push(format!("[ {}, %{} ]", self.hash, self.block));
        self.write(&format!("{invoke} to label %X.next unwind label %pad\nX.next:"), name);
    }

    /// The normal edge leads to a block that has another, and a phi there has the result.
    fn invoke_or_not(&mut self, callee: &Function, call: &str, name: &str) {
        let other = callee.result.map(|kind| (kind.ty, self.make(kind)));
        let before = self.block.clone();
        self.write(
            "%X.c = icmp sgt i32 HASH, -1000000000\nbr i1 %X.c, label %X.try, label %X.next\nX.try:",
            name,
        );
        match other {
            Some((ty, other)) => {
                self.invoke(&format!("%X.got = invoke {call}"), name);
                self.write(&format!("%X = phi {ty} [ %X.got, %X.try ], [ {other}, %{before} ]"), name);
            }
            None => self.invoke(&format!("invoke {call}"), name),
        }
    }

    fn leave(&mut self, function: &Function) {
        let Some(kind) = function.result else { return self.write("ret void", "") };
        let value = if function.returns_first { "%x0".into() } else { self.make(kind) };
        match function.has_sret {
            true => self.write(&format!("store {} {value}, ptr %out, align 4\nret void", kind.ty), ""),
            false => self.write(&format!("ret {} {value}", kind.ty), ""),
        }
    }

    fn finish(mut self) -> String {
        if !self.unwinding.is_empty() {
            let phi = format!("%at = phi i32 {}", self.unwinding.join(", "));
            let pad = "%thrown = landingpad { ptr, i32 } cleanup\nstore i32 %at, ptr %cell, align 4";
            self.write(&format!("pad:\n{phi}\n{pad}\nresume {{ ptr, i32 }} %thrown"), "");
        }
        format!("start:\n{}{}", self.allocas, self.code)
    }
}

//! `atomicrmw` and `cmpxchg`, as the thread that runs them sees them.

use dsl::{Class, Datum, Property, Type};

use super::ordering::Access;
use super::pointer::address;
use super::{Instruction, Machine, Side};
use crate::term::Sort;
use crate::value::{Lane, Value, either};
use crate::verdict::{Stop, unmodelled};

impl<'t> Machine<'t> {
    pub(super) fn update(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let at = self.place(&it.operands[0], &it.ty, it.alignment(), Access::Update)?;
        self.order(it, Access::Update, at, &it.ty)?;
        let old = self.fetch(at, &it.ty)?;
        let operation = it.property(Property::Operation);
        let new = self.updated(operation.as_text().unwrap_or_default(), &old, &it.operands[1])?;
        self.put(at, &new)?;
        Ok(old.lanes)
    }

    fn updated(&mut self, operation: &str, old: &Value<'t>, operand: &Value<'t>) -> Result<Value<'t>, Stop> {
        let class = match operation {
            "xchg" => Class::SCALAR,
            _ if operation.starts_with('f') => Class::FLOATS,
            _ => Class::INT,
        };
        if !class.admits(&old.ty) {
            return Err(Stop::Impossible);
        }
        let name = match operation {
            "xchg" => return Ok(operand.clone()),
            "add" | "sub" | "and" | "or" | "xor" | "fadd" | "fsub" => operation.into(),
            "max" | "min" => format!("llvm.s{operation}"),
            "umax" | "umin" => format!("llvm.{operation}"),
            "fmax" | "fmin" => format!("llvm.{}num", &operation[1..]),
            "fmaximum" | "fminimum" => format!("llvm.{}", &operation[1..]),
            "usub_sat" => "llvm.usub.sat".into(),
            _ => {
                let (a, b) = (old.lanes[0].bits, operand.lanes[0].bits);
                let bits = match operation {
                    "nand" => !(a & b),
                    "uinc_wrap" => a.compare("bvuge", b).select(a.like(0), a + a.like(1)),
                    "udec_wrap" => (a.is(0) | a.compare("bvugt", b)).select(b, a - a.like(1)),
                    "usub_cond" => a.compare("bvuge", b).select(a - b, a),
                    _ => return unmodelled(format!("`atomicrmw {operation}` is not modelled")),
                };
                let poison = old.lanes[0].poison | operand.lanes[0].poison;
                return Ok(Value { ty: old.ty.clone(), lanes: vec![Lane { bits, poison }] });
            }
        };
        self.compute_value(&self.plain(&name, vec![old.clone(), operand.clone()], &old.ty))
    }

    /// A comparison with poison can go either way, and its answer is poison. But poison that was loaded from there
    /// equals itself, and new code may branch on that, as LLVM's own expansion of an `atomicrmw` does.
    pub(super) fn exchange(&mut self, it: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let [pointer, expected, new] = &it.operands[..] else { return Err(Stop::Impossible) };
        let ty: &Type = &new.ty;
        if !(Class::INT | Class::PTR).admits(ty) {
            return Err(Stop::Impossible);
        }
        let at = self.place(pointer, ty, it.alignment(), Access::Update)?;
        let (old, expected) = (self.fetch(at, ty)?.lanes[0], expected.lanes[0]);
        let number = |lane: Lane<'t>| if Class::PTR.admits(ty) { address(lane.bits) } else { lane.bits };
        let mut succeeds = number(old).equals(number(expected));
        let mut poison = old.poison | expected.poison;
        let is_reread = old.poison & expected.poison & succeeds;
        let is_open = poison & !is_reread;
        if self.side == Side::After {
            self.doubt(old.poison, "it depends on a `cmpxchg` of memory that holds poison");
            poison = is_open;
        }
        if it.property(Property::Weak) == Datum::Bool(true) {
            succeeds = succeeds & self.choose("weak", Sort::Bool);
        }
        let succeeds = is_open.select(self.choose("poisoned comparison", Sort::Bool), succeeds);

        let failed = it.with(Property::Ordering, it.property(Property::Failure));
        self.note_volatile(it, Access::Update, at, self.terms.bits(self.layout.bits(ty) / 8, 64));
        self.when(!succeeds, |this| this.order_atomic(&failed, Access::Read, at, ty))?;
        self.when(succeeds, |this| {
            this.order_atomic(it, Access::Update, at, ty)?;
            this.put(at, new)
        })?;
        let answer = |bit: u8| Lane { bits: self.terms.bits(bit, 1), poison };
        Ok(vec![old, either(succeeds, answer(1), answer(0))])
    }
}

//! The attributes and metadata that make poison or undefined behaviour of a value.

use dsl::{Datum, Place};
use engine::fragment::{Attribute, VALUE_PROMISES};

use super::access::is_aligned;
use super::ordering::Access;
use super::pointer::address;
use super::{Instruction, Machine, Side};
use crate::term::Sort;
use crate::value::Value;
use crate::verdict::Stop;

impl<'t> Machine<'t> {
    /// Runs an instruction with the promises on its operands and its result.
    pub(crate) fn with_attributes(
        &mut self,
        it: &Instruction<'t>,
        run: impl FnOnce(&mut Self, &Instruction<'t>) -> Result<Value<'t>, Stop>,
    ) -> Result<Value<'t>, Stop> {
        if it.attributes.is_empty() {
            return run(self, it);
        }
        let mut inner = it.clone();
        // The `align` of an intrinsic that accesses memory is a part of that access.
        let is_access = it.name.starts_with("llvm.mem") || it.name.starts_with("llvm.masked.");
        for (index, operand) in inner.operands.iter_mut().enumerate() {
            let applies =
                |own: &Attribute| own.place == Place::Operand(index) && !(is_access && &*own.name == "align");
            self.keep_promises(operand, it, &applies)?;
        }
        let mut result = run(self, &inner)?;
        self.keep_promises(&mut result, it, &|own| matches!(own.place, Place::Result | Place::Metadata))?;
        for attribute in &it.attributes {
            let is_absent = attribute.value == Datum::Bool(false);
            match &*attribute.name {
                "noreturn" if !is_absent => self.unreachable(),
                name if VALUE_PROMISES.contains(&name) && attribute.value != Datum::Absent => {}
                _ if self.side == Side::After && attribute.only_drops_a_promise() => {}
                name if self.side == Side::After => {
                    self.reserve(self.reached, format!("it writes `{name}`, which is not modelled"));
                }
                _ if is_absent => {}
                name => self
                    .doubt(self.terms.bool(true), format!("it depends on `{name}`, which is not modelled")),
            }
        }
        Ok(result)
    }

    fn keep_promises(
        &mut self,
        value: &mut Value<'t>,
        it: &Instruction<'t>,
        applies: &dyn Fn(&Attribute) -> bool,
    ) -> Result<(), Stop> {
        let is_promise = |own: &&Attribute| {
            applies(own)
                && VALUE_PROMISES.contains(&&*own.name)
                && !matches!(own.value, Datum::Bool(false) | Datum::Absent)
        };
        let promises: Vec<_> = it.attributes.iter().filter(is_promise).collect();
        let is_pointer = value.ty.address_space().is_some();
        for Attribute { name, value: setting, .. } in &promises {
            match (&**name, setting.to::<u64>()) {
                ("noundef", _) => {}
                ("dereferenceable", Some(bytes)) => {
                    _ = self.access(value, self.terms.bits(bytes, 64), 1, Access::Read)?
                }
                ("align", _) if !self.checks_alignment && self.side == Side::After => {}
                (name, bytes) => {
                    for lane in &mut value.lanes {
                        let breaks = match (name, bytes) {
                            ("nonnull", _) if is_pointer => address(lane.bits).is(0),
                            ("align", Some(bytes)) if is_pointer => !is_aligned(address(lane.bits), bytes),
                            // Only the host can read a range, but the same one says the same on both sides.
                            _ => {
                                self.doubt(
                                    self.terms.bool(true),
                                    format!("it depends on what `{name}` says"),
                                );
                                self.terms.uninterpreted(
                                    &format!("{name} {setting:?}"),
                                    Sort::Bool,
                                    &[lane.bits],
                                )
                            }
                        };
                        lane.poison = lane.poison | breaks;
                    }
                }
            }
        }
        if promises.iter().any(|it| &*it.name == "noundef") {
            self.undefined_by(
                self.terms.any(value.lanes.iter().map(|lane| lane.poison)),
                "poison that is `noundef`",
            );
        }
        Ok(())
    }
}

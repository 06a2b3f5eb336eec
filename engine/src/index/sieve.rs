//! Rules out a rule by its precondition, without reading the rule.

use dsl::{Callee, Datum, Fit, Place, Precondition, PreconditionId, Property, Subject, Traits};
use rustc_hash::FxHashMap;

use crate::ir::{Module, Operation, OperationId, TypeId, Value};
use crate::program::{Closed, Context};
use crate::symbols;

/// Room for those of a small kernel.
const USUAL_ANSWERS: usize = 200;

/// As much as is known of a root. What depends on the rest is taken to hold.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Symbol(Value),
    Type(TypeId),
    Operation(OperationId),
    Instruction(OperationId, Value),
}

/// What a test is put to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tested {
    Facts,
    Type(TypeId),
    Property(OperationId, Property),
    SymbolProperty(Value, Property),
}

#[derive(Default)]
pub(super) struct Sieve {
    answers: FxHashMap<(PreconditionId, Tested), bool>,
    /// Set when something is taken to hold because the operands are not known.
    pub(super) lacked_operands: bool,
}

impl Sieve {
    pub(super) fn admits(&mut self, context: Context<'_>, id: PreconditionId, root: Known) -> bool {
        let module = context.module;
        match (&context.program.rules.preconditions[id], root) {
            (Precondition::All(parts), _) => parts.iter().all(|&part| self.admits(context, part, root)),
            (Precondition::Any(parts), _) => parts.iter().any(|&part| self.admits(context, part, root)),
            (Precondition::Not(_) | Precondition::Fact(_) | Precondition::Test { .. }, _) => {
                self.passes(context, id, Tested::Facts)
            }
            (&Precondition::Type(Subject::Root, test), Known::Type(ty)) => {
                self.passes(context, test, Tested::Type(ty))
            }
            (&Precondition::Type(Subject::Property(property), test), Known::Symbol(symbol)) => {
                self.passes(context, test, Tested::SymbolProperty(symbol, property))
            }
            (Precondition::Annotation(written), Known::Symbol(symbol)) => {
                let place = module.position(symbol).map_or(written.place, Place::Operand);
                let found = context.annotations(module.owner(symbol)).get(place, &written.name);
                written.fits(found.as_ref(), &mut Closed { context, variables: Vec::new() }) != Fit::No
            }
            (_, Known::Symbol(_) | Known::Type(_))
            | (Precondition::Number(Subject::Root) | Precondition::Annotation(_), _) => true,
            (Precondition::Constant(subject, pattern), _) => {
                self.any_operand(module, *subject, root, |_, it| {
                    module.is_constant(it)
                        && module.operation(it).is_some_and(|found| fits(module, pattern, found))
                })
            }
            (&Precondition::Type(subject, test), Known::Operation(it) | Known::Instruction(it, _)) => {
                match subject {
                    Subject::Root => self.passes(context, test, Tested::Type(module[it].ty)),
                    Subject::Property(property) => self.passes(context, test, Tested::Property(it, property)),
                    _ => self.any_operand(module, subject, root, |this, operand| {
                        this.passes(context, test, Tested::Type(module.type_id(operand)))
                    }),
                }
            }
            (Precondition::Operation(subject, pattern), Known::Operation(it) | Known::Instruction(it, _)) => {
                let fits = |found: &Operation| fits(module, pattern, found);
                match subject {
                    Subject::Root => fits(&module[it]),
                    _ => self
                        .any_operand(module, *subject, root, |_, it| module.operation(it).is_some_and(fits)),
                }
            }
            (&Precondition::Number(subject), _) => {
                self.any_operand(module, subject, root, |_, operand| module.bits(operand).is_some())
            }
        }
    }

    /// Whether `test` holds for one of the operands that a subject could be.
    fn any_operand(
        &mut self,
        module: &Module,
        subject: Subject,
        root: Known,
        mut test: impl FnMut(&mut Self, Value) -> bool,
    ) -> bool {
        let Known::Instruction(operation, instruction) = root else {
            self.lacked_operands = true;
            return true;
        };
        // Whether a call commutes may be for a model to say.
        let may_commute =
            module[operation].traits.contains(Traits::COMMUTATIVE) || module[operation].function().is_some();
        let (first, count) = match subject {
            Subject::Operand(0 | 1) if may_commute => (0, 2),
            Subject::Operand(position) => (position, 1),
            _ => (0, usize::MAX),
        };
        module.operands(instruction).skip(first).take(count).any(|operand| test(self, operand))
    }

    fn passes(&mut self, context: Context<'_>, id: PreconditionId, mut tested: Tested) -> bool {
        let precondition = &context.program.rules.preconditions[id];
        match *precondition {
            Precondition::Not(inner) => return !self.passes(context, inner, tested),
            Precondition::Fact(_) => tested = Tested::Facts,
            _ => {}
        }
        if let Some(&answer) = self.answers.get(&(id, tested)) {
            return answer;
        }
        let answer = match precondition {
            Precondition::All(parts) => parts.iter().all(|&part| self.passes(context, part, tested)),
            Precondition::Any(parts) => parts.iter().any(|&part| self.passes(context, part, tested)),
            Precondition::Fact(test) => test.holds(&mut Closed { context, variables: Vec::new() }),
            Precondition::Test { pattern, test } => {
                let ty = match tested {
                    Tested::Type(ty) => Datum::Type(context.module[ty].clone()),
                    Tested::Property(operation, property) => context.module[operation].property(property),
                    Tested::SymbolProperty(symbol, property) => symbols::property(context, symbol, property),
                    Tested::Facts => Datum::Absent,
                };
                let mut world = Closed { context, variables: Vec::new() };
                dsl::World::bind(&mut world, Precondition::TESTED, ty.clone());
                pattern.unify(&ty, &mut world) != Fit::No && test.holds(&mut world)
            }
            _ => unreachable!("the test of a type asks only about types and facts"),
        };
        // A rule can change the properties of a symbol.
        if !matches!(tested, Tested::SymbolProperty(..)) {
            self.answers.reserve(USUAL_ANSWERS.saturating_sub(self.answers.len()));
            self.answers.insert((id, tested), answer);
        }
        answer
    }
}

fn fits(module: &Module, pattern: &dsl::Operation, found: &Operation) -> bool {
    found.flags.contains(pattern.flags) && same_head(module, pattern, found)
}

/// Whether an operation has the opcode of a pattern, and a callee that it could name.
pub(crate) fn same_head(module: &Module, pattern: &dsl::Operation, found: &Operation) -> bool {
    pattern.op.is_none_or(|op| op == found.op)
        && match &pattern.callee {
            Callee::Any => true,
            Callee::Named(callee) => module.callee_names(found).any(|name| callee.name.admits(name)),
            Callee::Matched(glob) => module.callee_names(found).any(|name| glob.matches(name)),
            Callee::Value(_) => found.has_callee_operand(),
            Callee::Containing(_) => found.function().is_some_and(|callee| module.is_defined(callee)),
        }
}

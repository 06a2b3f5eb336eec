//! What a case asserts: that its new code refines its old code.

use dsl::{Datum, Flags, NodeId, Op, RuleKind, literal};

use crate::case::Case;
use crate::encoder::Encoder;
use crate::form::Replacement;
use crate::semantics::{Machine, Promises, Side};
use crate::solver::Model;
use crate::term::{Term, Terms};
use crate::value::{Lane, Value};
use crate::verdict::{Counterexample, Stop};

/// The fast-math flags that permit rewrites instead of defining a result.
pub(crate) const LICENCES: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

pub(crate) struct Claim<'c, 't> {
    case: &'c Case<'c>,
    backward: bool,
    pub(crate) machine: Machine<'t>,
    /// What holds whenever the rule fires.
    pub(crate) given: Term<'t>,
    /// One of these always holds, if there are any. A hard claim can be easy under each.
    pub(crate) splits: Vec<Term<'t>>,
    /// All of these must hold, with one set of the old code's choices.
    pub(crate) obligations: Vec<Term<'t>>,
    /// Each side's result. There are two of each if a second use can see another value.
    pub(crate) results: Vec<[Value<'t>; 2]>,
    pub(crate) inputs: Vec<(String, Value<'t>)>,
    facts: Vec<(&'c dsl::Fact, Term<'t>)>,
    /// The flags that the rule leaves open.
    flags: Vec<(String, Promises<'t>)>,
}

fn refines<'t>((before, after): (&Lane<'t>, &Lane<'t>)) -> Term<'t> {
    before.poison | !after.poison & before.bits.equals(after.bits)
}

/// With `converse`, the claim is that the match refines the term.
pub(crate) fn claim<'c, 't>(
    terms: &'t Terms,
    case: &'c Case<'c>,
    converse: bool,
) -> Result<Claim<'c, 't>, Stop> {
    let (form, rule) = (case.form, case.form.rule);
    let mut machine = Machine::new(terms, case.known.layout);
    let (old, new) = match form.replacement {
        Replacement::Term(term) if converse => (term, Some(rule.root.node)),
        Replacement::Term(term) => (rule.root.node, Some(term)),
        _ => (rule.root.node, None),
    };
    let mut encoder = Encoder::new(case, &mut machine, old);
    // The match binds the numbers that terms read, so it comes first.
    for node in form.active() {
        if form.matched[node.index()] && matches!(form.kind(node), dsl::NodeKind::Number(dsl::Expr::Var(_))) {
            encoder.value(node)?;
        }
    }
    let uses = if encoder.unsteady[new.unwrap_or(old).index()] { 2 } else { 1 };
    let mut results = Vec::new();
    for _ in 0..uses {
        encoder.machine.side = Side::Before;
        let before = encoder.value(old)?;
        encoder.machine.side = Side::After;
        for &built in form.built.iter().filter(|&&built| Replacement::Term(built) != form.replacement) {
            encoder.value(built)?;
        }
        let after = match new {
            Some(new) => encoder.value(new)?,
            None => encoder.part_by_part()?,
        };
        results.push([before, after]);
    }
    for (clause, span) in rule.guard.iter().flat_map(|guard| &guard.clauses) {
        encoder.assume(clause, *span)?;
    }
    if !encoder.context.facts.is_empty() {
        encoder.assume_imported()?;
    }
    if let Some(node) = case.unenforced() {
        encoder
            .machine
            .doubt(terms.bool(true), format!("it depends on what is written on {}", form.name(node)));
    }
    let licensed = licences(&mut encoder, form.definition(old));
    let Encoder { context, inputs, flags, flag_variables, .. } = encoder;

    let [excused, undefined] = machine.undefined;
    let lanes = results.iter().flat_map(|[before, after]| before.lanes.iter().zip(&after.lanes)).map(refines);
    let obligations =
        [!undefined].into_iter().chain(lanes).chain([licensed]).map(|it| excused | it).collect();
    let mut shared: Vec<_> =
        flags.into_iter().filter(|(_, (side, _))| *side == Side::Shared || new.is_none()).collect();
    shared.sort_by_key(|it| it.0);
    let shared =
        shared.into_iter().map(|(node, (_, flags))| (format!("the flags of {}", form.name(node)), flags));
    let bound =
        flag_variables.into_iter().map(|(it, flags)| (rule.variables[it.index()].name.to_string(), flags));
    Ok(Claim {
        case,
        backward: converse != matches!(rule.kind, RuleKind::Equality { reversed: true, .. }),
        machine,
        given: terms.all(context.conditions),
        splits: context.splits,
        obligations,
        results,
        inputs,
        facts: context
            .facts
            .into_iter()
            .map(|(fact, value)| (&form.set.facts[fact.index()], value))
            .collect(),
        flags: bound.chain(shared).collect(),
    })
}

/// Whether the new code has only those licences that all the old arithmetic had. A licence is not
/// used in a proof, so a rule that may need one is in doubt, not wrong.
fn licences<'t>(encoder: &mut Encoder<'_, 't>, root: NodeId) -> Term<'t> {
    let (form, terms) = (encoder.case.form, encoder.machine.terms);
    let computes = |node: NodeId| {
        let op = form.nodes[node.index()].operation().and_then(|it| it.op);
        let is_float = encoder.case.type_of(node).is_ok_and(|ty| ty.field(0).unwrap_or(ty).float().is_some());
        matches!(op, Some(Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Call)) && is_float
    };
    let mut operations: Vec<_> =
        encoder.flags.iter().map(|(node, (side, flags))| (*node, *side, *flags)).collect();
    operations.sort_by_key(|it| it.0);
    let on = |wanted: Side| operations.iter().filter(move |it| it.1 == wanted);
    let mut licensed = terms.bool(true);
    let mut doubts = Vec::new();
    for licence in LICENCES {
        let granted = terms
            .all(on(Side::Before).filter(|it| it.0 == root || computes(it.0)).map(|it| it.2.has(licence)))
            & terms.bool(on(Side::Before).next().is_some());
        let added = !granted & terms.any(on(Side::After).map(|it| it.2.has(licence)));
        let held = terms.any(on(Side::Before).map(|it| it.2.has(licence)));
        doubts.push((added, format!("it adds `{licence}` where not all of the old code had it")));
        doubts.push((held, format!("the results can differ, which `{licence}` may allow")));
        licensed = licensed & !added;
    }
    doubts.into_iter().for_each(|(applies, reason)| encoder.machine.doubt(applies, reason));
    licensed
}

impl<'t> Claim<'_, 't> {
    /// The terms whose values make a counterexample.
    pub(crate) fn shown(&self) -> Vec<Term<'t>> {
        let values = self.inputs.iter().map(|it| &it.1).chain(self.results.iter().flatten());
        let flags = self.flags.iter().flat_map(|it| it.1.0);
        let facts = self.facts.iter().map(|it| it.1);
        values.flat_map(Value::terms).chain(flags).chain(facts).chain(self.machine.undefined).collect()
    }

    pub(crate) fn counterexample(&self, model: &Model<'t>) -> Counterexample {
        let values = self.inputs.iter().map(|(name, value)| format!("{name} = {}", value.show(model)));
        let flags = self.flags.iter().filter_map(|(name, flags)| {
            let set = flags.those(|it| !model[&it].is_zero());
            (!set.is_empty()).then(|| format!("{name} = [{set}]"))
        });
        let facts = self.facts.iter().filter_map(|(fact, term)| {
            let value = match fact.sort {
                dsl::Sort::Bool => Datum::Bool(!model[term].is_zero()),
                dsl::Sort::Int => Datum::Int(literal::signed(&model[term], term.width())),
                _ => return None,
            };
            Some(format!("{} = {value}", fact.name))
        });
        let side = |side: usize| {
            let mut uses: Vec<_> = self.results.iter().map(|result| result[side].show(model)).collect();
            uses.dedup();
            uses.join(" and at another use ")
        };
        Counterexample {
            instance: self.case.form.rule.instance.split_whitespace().collect::<Vec<_>>().join(" "),
            backward: self.backward,
            inputs: values.chain(self.case.open_properties()).chain(flags).chain(facts).collect(),
            before: side(0),
            after: if model[&self.machine.undefined[1]].is_zero() {
                side(1)
            } else {
                "undefined behaviour".into()
            },
        }
    }
}

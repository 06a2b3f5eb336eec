//! What a case must settle besides types: the properties of accesses, and the facts and constants that decide
//! what is built.

use dsl::{
    Class, Datum, Expr, Fit, Node, NodeId, NodeKind, Op, Property, Query, Search, Sort, VarId, literal,
};

use super::case::{Case, POINTEES, is_of_access};
use super::usual::{Breadth, Usual};
use super::variant::Variant;
use crate::verdict::{Gap, unmodelled};

const MAX_CASES: usize = 20_000;
const ALIGNMENTS: [u64; 5] = [1, 2, 4, 8, 16];
const NUMBERS: [u64; 4] = [0, 1, 2, 3];
/// So many of the numbers that a rule spells are tried too, with their neighbours.
const MAX_SPELT: usize = 3;
/// It stands for each scope that the rule does not spell.
const OTHER_SCOPE: &str = "some scope";

/// The parts of the expressions that decide types, names, properties and which terms are built.
fn deciding<'f>(variant: &'f Variant<'_>) -> Vec<&'f Expr> {
    let matched = variant.nodes.iter().zip(&variant.matched).filter(|it| *it.1).map(|it| it.0);
    let mut parts = Vec::new();
    for node in matched.chain(variant.rule.terms()) {
        node.for_each_expression(|expr| {
            if !matches!(&node.kind, NodeKind::Number(own) if std::ptr::eq(own, expr)) {
                expr.walk(&mut |part| parts.push(part));
            }
        });
    }
    parts
}

/// All constants in the rule's expressions.
fn spelt(variant: &Variant<'_>) -> Vec<Datum> {
    let mut parts = deciding(variant);
    let clauses = variant.rule.guard.iter().flat_map(|guard| &guard.clauses);
    clauses.for_each(|(clause, _)| clause.walk(&mut |part| parts.push(part)));
    parts.into_iter().filter_map(Expr::constant).flat_map(Datum::as_list).cloned().collect()
}

fn each_of<'f, T>(
    cases: Vec<Case<'f>>,
    values: &[T],
    settle: impl Fn(&mut Case<'f>, &T),
) -> Result<Vec<Case<'f>>, Gap> {
    if cases.len() * values.len() > MAX_CASES {
        return unmodelled("it leaves too many properties open; write some of them");
    }
    let with = |case: &Case<'f>, value| {
        let mut case = case.clone();
        settle(&mut case, value);
        case
    };
    Ok(cases.iter().flat_map(|case| values.iter().map(|value| with(case, value))).collect())
}

/// One case for each value of the facts that decide what is built.
pub(super) fn with_facts(case: Case<'_>) -> Result<Vec<Case<'_>>, Gap> {
    let (variant, mut cases) = (case.variant, vec![case]);
    for part in deciding(variant) {
        let &Expr::Fact(id) = part else { continue };
        let fact = &variant.set.facts[id.index()];
        if fact.sort != Sort::Bool {
            return unmodelled(format!("what it builds depends on the fact `{}`", fact.name));
        } else if cases[0].known.facts.iter().all(|it| it.0 != id) {
            cases = each_of(cases, &[false, true], |case, &value| case.known.facts.push((id, value.into())))?;
        }
    }
    Ok(cases)
}

/// One case for each choice of the rest, given cases of one variant whose types are settled.
pub(super) fn with_the_rest(mut cases: Vec<Case<'_>>) -> Result<Vec<Case<'_>>, Gap> {
    let Some(first) = cases.first().cloned() else { return Ok(cases) };
    for (id, node) in first.matched() {
        cases = with_access(cases, &first, id, node)?;
    }
    Ok(with_numbers(cases, first.variant)?.into_iter().filter_map(Case::finish).collect())
}

fn with_access<'f>(
    mut cases: Vec<Case<'f>>,
    first: &Case<'f>,
    id: NodeId,
    node: &Node,
) -> Result<Vec<Case<'f>>, Gap> {
    let Some((operation, op)) = node.operation().zip(first.variant.op(id)) else { return Ok(cases) };
    let name = |variable: &VarId| first.variant.rule.variables[variable.index()].name.to_string();
    for &property in op.info().properties.iter().filter(|&&it| is_of_access(it)) {
        let written = operation.property(property).filter(|&it| *it != Expr::Any);
        let mut values = values_of(first.variant, op, property, operation.property(property));
        values.retain(|value| written.is_none_or(|it| it.unify(value, &mut first.known.clone()) != Fit::No));
        let sampled = match (written, property) {
            (Some(Expr::Var(variable)), Property::Align) => Some(name(variable)),
            (Some(Expr::Var(variable)), Property::Scope) if values.len() > 3 => Some(name(variable)),
            _ => None,
        };
        cases = each_of(cases, &values, |case, value| {
            case.properties.push((id, property, value.clone()));
            case.samples.extend(sampled.clone().map(|name| (name, value.clone())));
        })?;
    }
    for annotation in operation.annotations.iter().filter(|it| &*it.name == "align") {
        if let Some(Expr::Var(variable)) = &annotation.value
            && cases.first().is_some_and(|case| case.bound.iter().all(|it| it.0 != *variable))
        {
            cases = each_of(cases, &[1, 4, 16].map(Datum::int), |case, value| {
                case.bound.push((*variable, value.clone()));
                case.samples.push((name(variable), value.clone()));
            })?;
        }
    }
    for annotation in operation.annotations.iter().filter(|it| POINTEES.contains(&&*it.name)) {
        if let Some(Expr::Var(variable)) = &annotation.value {
            cases = each_of(cases, &Usual::new(first.variant, Breadth::Fewest).pointees(), |case, ty| {
                case.bound.push((*variable, ty.clone().into()));
                case.chosen.push(ty.clone());
            })?;
        }
    }
    Ok(cases)
}

/// Where a rule cannot tell the values apart, the one that is hardest to keep stands for all.
fn values_of(variant: &Variant<'_>, op: Op, property: Property, written: Option<&Expr>) -> Vec<Datum> {
    let (is_plain, is_unread) =
        (matches!(op, Op::Load | Op::Store), written.is_none_or(|it| *it == Expr::Any));
    let words = |words: &[&str]| words.iter().map(|word| Datum::text(word)).collect::<Vec<_>>();
    let mut values = match property {
        Property::Ordering | Property::Volatile if is_plain && written.is_none() => vec![property.default()],
        Property::Volatile | Property::Weak => vec![false.into(), true.into()],
        Property::Ordering if is_unread && is_plain => vec![property.default(), Datum::text("seq_cst")],
        Property::Ordering | Property::Failure if is_unread => words(&["seq_cst"]),
        Property::Ordering | Property::Failure => words(property.words()),
        Property::Scope if is_unread => words(&[OTHER_SCOPE]),
        Property::Scope => {
            let texts =
                spelt(variant).into_iter().filter(|it| it.as_text().is_some_and(|it| !Property::is_word(it)));
            [words(&["", "singlethread", OTHER_SCOPE]), texts.collect()].concat()
        }
        _ if is_unread => vec![Datum::int(1)],
        _ => {
            let is_alignment = |it: &Datum| it.to::<u64>().is_some_and(|it| it.is_power_of_two());
            let stated = spelt(variant).into_iter().filter(is_alignment);
            ALIGNMENTS.map(Datum::int).into_iter().chain(stated).collect()
        }
    };
    values.sort();
    values.dedup();
    values
}

/// The matched integers that decide what is built are tried at a few values.
fn with_numbers<'f>(mut cases: Vec<Case<'f>>, variant: &'f Variant<'f>) -> Result<Vec<Case<'f>>, Gap> {
    let is_number = |node: NodeId| matches!(variant.kind(node), NodeKind::Number(Expr::Var(_) | Expr::Any));
    let binds = |variable: VarId| {
        let is_binder = |node: &NodeId| match variant.kind(*node) {
            NodeKind::Number(Expr::Var(own)) => *own == variable,
            _ => false,
        };
        (0..variant.nodes.len()).map(NodeId::new).filter(|node| variant.matched[node.index()]).find(is_binder)
    };
    let (mut read, mut any_numbers) = (Vec::new(), Vec::new());
    for part in deciding(variant) {
        read.extend(match *part {
            Expr::Var(variable) => binds(variable),
            Expr::Number(node) | Expr::Query(Query::Unsigned, Some(node), _) => Some(node),
            Expr::Search(Search::Is(node), pattern) if is_number(pattern) => {
                any_numbers.push(pattern);
                Some(node)
            }
            _ => None,
        });
    }
    let spelt = deciding(variant)
        .into_iter()
        .filter_map(|it| it.constant()?.to::<u64>())
        .filter(|it| !NUMBERS.contains(it));
    let mut spelt: Vec<_> = spelt.collect();
    spelt.sort_unstable();
    spelt.dedup();
    let near = spelt.into_iter().take(MAX_SPELT).flat_map(|it| [it - 1, it, it.saturating_add(1)]);
    let mut numbers: Vec<_> = NUMBERS.into_iter().chain(near).map(Datum::int).collect();
    let is_signed = |part: &&Expr| {
        matches!(part, Expr::Number(_)) || matches!(part, Expr::Var(it) if binds(*it).is_some())
    };
    numbers.extend(deciding(variant).iter().any(is_signed).then(|| Datum::int(-1)));
    numbers.sort();
    numbers.dedup();

    let mut settled: Vec<_> = read.iter().map(|&node| variant.definition(node)).collect();
    settled.retain(|&node| {
        variant.matched[node.index()] && (is_number(node) || matches!(variant.kind(node), NodeKind::Any))
    });
    settled.sort();
    settled.dedup();
    for node in settled {
        let names: Vec<_> =
            (0..variant.nodes.len()).map(NodeId::new).filter(|&it| variant.definition(it) == node).collect();
        let others = (!is_number(node)).then_some(Datum::Absent);
        cases = each_of(cases, &Vec::from_iter(numbers.iter().cloned().chain(others)), |case, value| {
            case.known.any_numbers.clone_from(&any_numbers);
            let ty = case.known.types[node.index()].as_ref().filter(|ty| Class::INTS.admits(ty));
            let unsigned = ty.and_then(|ty| literal::encode(value, ty)).map_or(value.clone(), Datum::int);
            case.known.numbers.extend(names.iter().map(|&name| (name, unsigned.clone())));
            if let (NodeKind::Number(Expr::Var(variable)), Some(ty)) =
                (variant.kind(node), &case.known.types[node.index()])
            {
                case.bound
                    .push((*variable, literal::encode(value, ty).map(|it| literal::decode(&it, ty)).into()));
            }
            if *value != Datum::Absent {
                case.samples.push((variant.name(names[0]).replace('`', ""), value.clone()));
            }
        })?;
        cases.retain(|case| {
            let (number, ty) = (case.known.number(node), case.known.types[node.index()].as_ref());
            number
                .zip(ty)
                .is_some_and(|(number, ty)| *number == Datum::Absent || literal::encode(number, ty).is_some())
        });
    }
    Ok(cases)
}

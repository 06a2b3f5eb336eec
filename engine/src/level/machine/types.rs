//! The types of terms whose opcodes have no signatures.

use dsl::{Action, ActionKind, Datum, Float, NodeId, NodeKind, Type, TypeKind};

use super::machine;
use crate::build::Site;
use crate::ir::{Module, TypeId};
use crate::machine::{IMMEDIATE_BITS, Typing};
use crate::matcher::Bound;

/// The term that takes the root's place: the last, unless only an earlier one rebuilds the root.
pub(super) fn replacement(site: &mut Site<'_>, actions: &[Action]) -> Option<NodeId> {
    let rule = site.rule;
    let last = actions.iter().find_map(|action| match action.kind {
        ActionKind::Replace(term) => Some(term),
        _ => None,
    })?;
    if !is_new(site, last) {
        return Some(last);
    }
    let is_used = |term| rule.terms().iter().any(|node| node.children().contains(&term));
    let terms = actions.iter().rev().filter_map(|action| action.kind.term());
    Some(terms.filter(|&term| !is_used(term)).find(|&term| rebuilds_root(site, term)).unwrap_or(last))
}

fn is_new(site: &Site<'_>, term: NodeId) -> bool {
    site.rule.is_term(term) && site.rule[term].operation().is_some()
}

fn rebuilds_root(site: &mut Site<'_>, term: NodeId) -> bool {
    let Some(written) = site.rule[term].operation().filter(|_| is_new(site, term)) else { return false };
    let name = site.callee_name(written);
    site.is_like_root(written, name.as_ref())
}

/// Whether a term defines the root's registers in its place. One of another register class defines a register
/// of its own, which is then copied.
pub(super) fn defines_roots_registers(site: &mut Site<'_>, term: NodeId) -> bool {
    site.replacement == Some(term)
        && !site.builder.keeps_root
        && is_new(site, term)
        && written_type(site, term).is_none_or(|ty| ty == site.builder.root_type())
}

fn written_type(site: &mut Site<'_>, id: NodeId) -> Option<TypeId> {
    let (written, _) = site.rule[id].ascriptions.first()?;
    let Datum::Type(ty) = site.evaluate(written) else { return None };
    Some(site.builder.unit.module.intern_type(&ty))
}

fn known_type(site: &Site<'_>, id: NodeId) -> Option<TypeId> {
    let bound = match site.bindings.get(id) {
        Some(Bound::One(value)) => Some(*value),
        Some(Bound::Many(values)) => values.first().copied(),
        None => return site.types[id.index()],
    };
    bound.map(|value| site.builder.module().type_id(value))
}

fn typing(site: &mut Site<'_>, written: &dsl::Operation) -> Typing {
    site.callee_name(written).map_or(Typing::Unknown, |opcode| machine(&mut site.builder).0.typing(&opcode))
}

/// A term has the type that is written on it. Else one that nothing uses has no result, and another
/// has the type of its operand, of the root's operand in its place, or of the root.
pub(super) fn infer(site: &mut Site<'_>, active: &[NodeId], tops: &[NodeId]) {
    let (rule, root) = (site.rule, site.builder.root_type());
    let operations = || active.iter().filter_map(|&id| Some((id, rule[id].operation()?)));
    active.iter().for_each(|&id| site.types[id.index()] = written_type(site, id));
    for (id, written) in operations() {
        let is_used = operations().any(|(_, user)| user.operands.contains(&id));
        let first = written.operands.first().and_then(|&first| known_type(site, first));
        let ty = if Some(id) == site.replacement {
            Some(root)
        } else if tops.contains(&id) && !is_used {
            Some(Module::VOID)
        } else if first.is_some() && typing(site, written) == Typing::LikeOperand {
            first
        } else {
            None
        };
        site.types[id.index()] = site.types[id.index()].or(ty);
    }
    for &top in tops.iter().filter(|&&top| matches!(rule[top].kind, NodeKind::Number(_))) {
        site.types[top.index()] = immediate_type(site, Typing::Unknown, None);
    }
    for (id, written) in operations().rev() {
        let (own, typing) = (site.types[id.index()], typing(site, written));
        let before_rest = written.operands.iter().take_while(|&&it| !rule[it].is_list()).count();
        let same = if rebuilds_root(site, id) { site.root_operands() } else { Default::default() };
        for (place, &operand) in written.operands.iter().enumerate() {
            let old = same
                .get(place)
                .filter(|&&it| place < before_rest && machine(&mut site.builder).0.is_register(it));
            let ty = match rule[operand].kind {
                NodeKind::Number(_) => immediate_type(site, typing, own),
                _ if place == 0 && typing == Typing::LikeOperand => own,
                _ => Some(old.map_or(root, |&old| site.builder.module().type_id(old))),
            };
            site.types[operand.index()] = site.types[operand.index()].or(ty.filter(|&ty| ty != Module::VOID));
        }
    }
}

fn immediate_type(site: &mut Site<'_>, typing: Typing, result: Option<TypeId>) -> Option<TypeId> {
    let bits = result.and_then(|result| site.builder.module()[result].bits());
    let ty = match typing {
        Typing::Integer => Type::int(bits.unwrap_or(IMMEDIATE_BITS)),
        Typing::Float => TypeKind::Float(Float::ALL.into_iter().find(|it| Some(it.bits()) == bits)?).into(),
        _ => Type::int(IMMEDIATE_BITS),
    };
    Some(site.builder.unit.module.intern_type(&ty))
}

//! Which functions a `model` describes.

use std::sync::Arc;

use crate::builtin::{Builtin, Query};
use crate::datum::Datum;
use crate::expr::{Expr, Variables};
use crate::name::Name;
use crate::op::Op;
use crate::rule::{Callee, NodeId, Rule, RuleKind};
use crate::types::Type;
use crate::typing::{CallTypes, Typing};

/// The name and the types of each instance of a `model`.
pub(crate) type Signatures = Vec<(Name, Arc<CallTypes>)>;

impl Rule {
    /// The name of the call, if this is a `model`.
    pub fn modelled(&self) -> Option<&Name> {
        match (&self.kind, &self[self.root.node].operation()?.callee) {
            (RuleKind::Model { .. }, Callee::Named(callee)) => Some(&callee.name),
            _ => None,
        }
    }

    /// Whether one of its terms is an access of memory or a fence. Such a `model` does not make its calls pure.
    pub fn touches_memory(&self) -> bool {
        let mut ops = self.terms().iter().filter_map(|node| node.operation()?.op);
        ops.any(|op| op == Op::Fence || op.pointer_operand().is_some())
    }

    /// Whether this is a `model` that spells `name` at some types. `name` has `*` for each computed part.
    pub fn can_spell(&self, name: &str) -> bool {
        self.modelled().is_some_and(|own| spells(own, name))
    }

    /// Whether this is a `model` that spells `name` at these types. `model @f.{T}(%x: T) = fneg(%x)`
    /// describes `float @f.f32(float)`, but neither `@f.fast.f32` nor `@f.i32`.
    pub fn describes(&self, name: &str, result: &Type, parameters: &[Type]) -> bool {
        let (RuleKind::Model { meaning, .. }, Some(own)) = (&self.kind, self.modelled()) else {
            return false;
        };
        let operands = self[self.root.node].children();
        if operands.len() != parameters.len() || !own.admits(name) {
            return false;
        }
        let mut typing = Typing::new(&self.nodes, self.variables.len());
        let mut world = Variables(vec![None; self.variables.len()]);
        typing.link(self.root.node, *meaning);
        let mut given = operands.iter().zip(parameters).chain([(&self.root.node, result)]);
        let all: Vec<_> = (0..self.nodes.len()).map(NodeId::new).collect();
        given.all(|(&node, ty)| typing.assign(node, ty).is_ok())
            && typing.solve(&all, &mut world).is_ok()
            && own.fits(name, &mut world)
    }
}

/// Whether the call of a model could have `name`, in which `*` is a computed part. A part that the model
/// computes from types is one type or one number, so `@f.{T}` does not spell `@f.fast.f32`.
pub(crate) fn spells(model: &Name, name: &str) -> bool {
    let Name::Computed(spelling, outline) = model else { return model.admits(name) };
    if !outline.matches(name) {
        return false;
    }
    if model.has_wildcard() {
        return true;
    }
    // Where in the name the parts so far can end.
    let mut ends = vec![0];
    for part in spelling.operands() {
        let can_be = |text: &str| match part {
            Expr::Const(Datum::Text(fixed)) => **fixed == *text,
            Expr::Fact(_)
            | Expr::Binary(..)
            | Expr::Builtin(Builtin::If, _)
            | Expr::Query(Query::Arch, ..) => true,
            _ => is_type_or_number(text),
        };
        let follows = |end: &usize| ends.iter().any(|&start| name.get(start..*end).is_some_and(can_be));
        ends = (0..=name.len()).filter(follows).collect();
    }
    ends.contains(&name.len())
}

fn is_type_or_number(text: &str) -> bool {
    let is_array =
        text.strip_prefix('a').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    let is_struct = (text.starts_with("s_") || text.starts_with("sl_")) && text.ends_with('s');
    text == "*" || is_array || is_struct || Type::demangle(text).is_some() || text.parse::<u64>().is_ok()
}

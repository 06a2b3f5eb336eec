//! Which functions a `model` describes.

use crate::expr::Variables;
use crate::rule::{Callee, NodeId, Rule, RuleKind};
use crate::types::Type;
use crate::typing::Typing;

impl Rule {
    /// Whether this is a `model` that spells `name` at these types. `model @f.{T}(%x: T) = fneg(%x)`
    /// describes `float @f.f32(float)`, but neither `@f.fast.f32` nor `@f.i32`.
    pub fn describes(&self, name: &str, result: &Type, parameters: &[Type]) -> bool {
        let RuleKind::Model { meaning, callee: outline, .. } = &self.kind else { return false };
        let Some(call) = self[self.root.node].operation() else { return false };
        let Callee::Named(callee) = &call.callee else { return false };
        if call.operands.len() != parameters.len() || !outline.matches(name) {
            return false;
        }
        let mut typing = Typing::new(&self.nodes, self.variables.len());
        let mut world = Variables(vec![None; self.variables.len()]);
        typing.link(self.root.node, *meaning);
        let mut given = call.operands.iter().zip(parameters).chain([(&self.root.node, result)]);
        let all: Vec<_> = (0..self.nodes.len()).map(NodeId::new).collect();
        given.all(|(&node, ty)| typing.assign(node, ty).is_ok())
            && typing.solve(&all, &mut world).is_ok()
            && callee.name.fits(name, &mut world)
    }
}

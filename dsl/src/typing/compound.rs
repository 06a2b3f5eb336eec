//! The types of sequences, branches, loops and lists.
//!
//! Before a rule is unfolded, a list has the type of its element, and a static `if` says nothing of its arms.

use super::{Conflict, Solved, Typing};
use crate::control::{Assignment, If};
use crate::flow::diverges;
use crate::list::Reduction;
use crate::rule::{NodeId, NodeKind};
use crate::types::{Class, Type, TypeKind};

impl Typing<'_> {
    pub(super) fn compound(&mut self, id: NodeId, kind: &NodeKind) -> Solved {
        match kind {
            NodeKind::Sequence(steps) => self.passes_on(id, steps.last().copied()),
            NodeKind::If(branch) => self.branch(id, branch),
            NodeKind::Loop(repeated) => {
                self.assignments(id, &repeated.variables)?;
                self.passes_on(id, Some(repeated.body))
            }
            NodeKind::Again(next) => {
                self.assignments(id, next)?;
                self.assign(id, &Type::void())
            }
            NodeKind::Exit(_) => self.assign(id, &Type::void()),
            NodeKind::StaticIf(choice) if choice.otherwise.is_none() => self.assign(id, &Type::void()),
            NodeKind::Entries(entries) => self.same(id, entries.each),
            NodeKind::Comprehension(list) => self.same(id, list.element),
            NodeKind::Reduction(reduction) => self.reduction(id, reduction),
            NodeKind::Assemble(parts) => self.assemble(id, parts),
            _ => Ok(()),
        }
    }

    /// `id` has the value of `source`, if there is one and control comes back from it.
    fn passes_on(&mut self, id: NodeId, source: Option<NodeId>) -> Solved {
        match source {
            Some(source) if !diverges(self.nodes, source) => self.same(id, source),
            _ => self.assign(id, &Type::void()),
        }
    }

    fn describe(&self, node: NodeId) -> String {
        match self.type_of(node) {
            Some(ty) if !ty.is_void() => format!("`{ty}`"),
            _ => self.class_of(node).describe().into(),
        }
    }

    fn branch(&mut self, id: NodeId, branch: &If<NodeId>) -> Solved {
        if self.assign(branch.condition, &Type::int(1)).is_err() {
            let found = self.describe(branch.condition);
            let advice = if Class::VECTOR.contains(self.class_of(branch.condition)) {
                "`select` chooses lane by lane"
            } else {
                "make one with a comparison, as in `icmp[ne](%x, 0)`"
            };
            let message = format!("the condition of an `if` is one `i1`, not {found}; {advice}");
            return Err(Conflict { node: id, message });
        }
        let Some(otherwise) = branch.otherwise else { return self.assign(id, &Type::void()) };
        if diverges(self.nodes, branch.then) {
            return self.passes_on(id, Some(otherwise));
        }
        if !diverges(self.nodes, otherwise) && self.same(branch.then, otherwise).is_err() {
            let (first, second) = (self.describe(branch.then), self.describe(otherwise));
            let message = format!(
                "one arm of the `if` gives {first} and the other {second}; give both one type, or end one with a terminator"
            );
            return Err(Conflict { node: id, message });
        }
        self.same(id, branch.then)
    }

    fn assignments(&mut self, id: NodeId, assignments: &[Assignment]) -> Solved {
        for &Assignment { variable, value } in assignments {
            self.restrict(value, Class::VALUE)?;
            if self.same(variable, value).is_err() {
                let (held, given) = (self.describe(variable), self.describe(value));
                let message = format!(
                    "a variable of the loop is both {held} and {given}; give its start and each `again` one type"
                );
                return Err(Conflict { node: id, message });
            }
        }
        Ok(())
    }

    fn reduction(&mut self, id: NodeId, reduction: &Reduction) -> Solved {
        self.same(id, reduction.so_far)?;
        self.same(id, reduction.step)?;
        match reduction.items[..] {
            [] => Ok(()),
            [only] => self.same(id, only).and(self.same(reduction.next, only)),
            [start, list] => self.same(id, start).and(self.same(reduction.next, list)),
            [start, ref others @ ..] => {
                others.iter().for_each(|&item| self.promise(item));
                self.same(id, start)
            }
        }
    }

    fn assemble(&mut self, id: NodeId, parts: &[NodeId]) -> Solved {
        self.restrict(id, Class::VECTOR | Class::AGGREGATE)?;
        let has_list = parts.iter().any(|part| self.nodes[part.index()].is_list());
        let Some(ty) = self.type_of(id).cloned().filter(|_| !has_list) else {
            if self.is_determined(id) {
                parts.iter().for_each(|&part| self.promise(part));
            }
            return Ok(());
        };
        let Some(count) = ty.field_count().or(ty.lanes().map(u64::from)) else {
            let message = format!("`{ty}` has no fixed number of lanes to assemble; `splat` fills them all");
            return Err(Conflict { node: id, message });
        };
        if count != parts.len() as u64 {
            let message = format!("`{ty}` has {count} parts, but `assemble` is given {}", parts.len());
            return Err(Conflict { node: id, message });
        }
        for (index, &part) in parts.iter().enumerate() {
            match ty.kind() {
                TypeKind::Struct { fields, .. } => self.assign(part, &fields[index])?,
                _ => self.assign(part, ty.field(0).unwrap_or(ty.scalar()))?,
            }
        }
        Ok(())
    }
}

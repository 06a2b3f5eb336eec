//! A variant with every type and property chosen.

use dsl::{
    Callee, Datum, Expr, Fit, Name, Node, NodeId, NodeKind, Op, Operation, Property, Traits, Type, TypeKind,
    Typing, VarId,
};

use super::known::Known;
use super::nature::Nature;
use super::variant::{Replacement, Variant};
use crate::intrinsics::Signature;
use crate::layout::Layout;
use crate::verdict::Gap;

/// The attributes that say what a parameter points to.
pub(super) const POINTEES: [&str; 2] = ["byval", "sret"];

pub(super) fn is_of_access(property: Property) -> bool {
    use Property::*;
    matches!(property, Ordering | Failure | Scope | Volatile | Weak | Align)
}

#[derive(Clone)]
pub(super) struct Case<'f> {
    pub(super) variant: &'f Variant<'f>,
    pub(super) known: Known,
    /// The types that were picked, where the others follow.
    pub(super) chosen: Vec<Type>,
    pub(super) assigned: Vec<(NodeId, Type)>,
    /// The properties of matched operations.
    pub(super) properties: Vec<(NodeId, Property, Datum)>,
    /// The variables that matched constants and attributes bind.
    pub(super) bound: Vec<(VarId, Datum)>,
    /// What was tried at only some of its values: a name, and this case's value.
    pub(super) samples: Vec<(String, Datum)>,
}

/// A matched constant in a term that nothing else types, and the type that it was matched at.
fn kept_constant(typing: &Typing<'_>, matched: &[NodeId], built: &[NodeId]) -> Option<(NodeId, Type)> {
    built.iter().filter(|&&node| typing.type_of(node).is_none()).find_map(|&node| {
        let constant = *typing.constants_behind(node, matched).first()?;
        Some((node, typing.type_of(constant)?.clone()))
    })
}

pub(super) fn signature_of(operation: &Operation) -> Option<Signature> {
    let Callee::Named(callee) = &operation.callee else { return None };
    Signature::named(&callee.name.outline())
}

impl<'f> Case<'f> {
    pub(super) fn new(variant: &'f Variant<'f>, layout: Layout) -> Self {
        let mut known = Known::new(layout);
        known.lists = variant.lengths.iter().map(|&(rest, _)| (rest, variant.listed(rest).into())).collect();
        let (chosen, assigned, properties, bound, samples) = Default::default();
        Case { variant, known, chosen, assigned, properties, bound, samples }
    }

    /// The case of a `model` for a call of `name`, if the model is of that call.
    pub(super) fn of_call(
        model: &'f Variant<'f>,
        name: &str,
        types: &[Type],
        layout: Layout,
    ) -> Option<Self> {
        let nodes = [model.nodes[model.root().index()].children(), vec![model.root()]].concat();
        let mut case = Case::new(model, layout);
        case.assigned.extend(nodes.iter().copied().zip(types.iter().cloned()));
        let fits = nodes.len() == types.len() && case.solve(true);
        (fits && case.callee(model.root())? == name).then_some(case)
    }

    /// The same choices in the [`Variant::unfolded`] of this case's variant, unless its terms cannot be typed.
    pub(super) fn carried_to<'u>(&self, variant: &'u Variant<'u>) -> Option<Case<'u>> {
        // The inputs that stand for a `..` are numbered after all the nodes of the rule.
        let (before, after) = (self.variant.rule.nodes.len(), variant.rule.nodes.len());
        let renumber =
            |node: NodeId| node.index().checked_sub(before).map_or(node, |input| NodeId::new(after + input));
        let Case { known, chosen, properties, bound, samples, .. } = self.clone();
        let known = Known { lists: Case::new(variant, Layout::Wide).known.lists, ..known };
        let assigned = self.assigned.iter().map(|(node, ty)| (renumber(*node), ty.clone())).collect();
        Case { variant, known, chosen, assigned, properties, bound, samples }.finish()
    }

    /// Where in the rule a case is, for messages.
    pub(super) fn place(&self) -> String {
        let types: Vec<_> = self.chosen.iter().map(Type::to_string).collect();
        let part =
            |word: &str, text: &str| if text.is_empty() { String::new() } else { format!(" {word} {text}") };
        part("for", &self.variant.rule.instance) + &part("at", &types.join(" and "))
    }

    pub(super) fn type_of(&self, node: NodeId) -> Result<&Type, Gap> {
        let unknown = || Gap(format!("the type of {} depends on the module", self.variant.name(node)));
        self.known.types[node.index()].as_ref().ok_or_else(unknown)
    }

    /// A callee that the rule leaves open is named by its pattern.
    pub(super) fn callee(&self, node: NodeId) -> Option<String> {
        let Callee::Named(callee) = &self.variant.nodes[node.index()].operation()?.callee else {
            return Some("*".into());
        };
        match &callee.name {
            Name::Computed(name, _) => Some(self.known.evaluate(name)?.as_text()?.into()),
            name => Some(name.outline()),
        }
    }

    pub(super) fn chosen_property(&self, node: NodeId, wanted: Property) -> Option<&Datum> {
        self.properties.iter().find(|it| it.0 == node && it.1 == wanted).map(|it| &it.2)
    }

    /// Whether chosen, written or inherited. An alignment that a term leaves to the engine is absent.
    pub(super) fn property(&self, node: NodeId, wanted: Property) -> Option<Datum> {
        let (operation, root) = (self.variant.nodes[node.index()].operation()?, self.variant.root());
        let written = operation.property(wanted);
        let chosen = |node| self.chosen_property(node, wanted).cloned();
        let is_inherited = wanted != Property::Align || operation.op == Some(Op::Alloca);
        match written {
            _ if self.variant.matched[node.index()] => Some(chosen(node).unwrap_or(wanted.default())),
            Some(written) => self.known.evaluate(written).filter(|value| *value != Datum::Absent),
            // No call has a property, so it does not matter whose callee is whose.
            None if is_inherited && operation.is_like(self.variant.op(root)?, || false) => {
                Some(chosen(root).unwrap_or(wanted.default()))
            }
            None => Some(wanted.default()),
        }
    }

    /// What the rule leaves open and this case settles, types aside.
    pub(super) fn settled(&self) -> Vec<String> {
        let describe = |(node, property, value): &(NodeId, Property, Datum)| {
            let written = self.variant.nodes[node.index()].operation()?.property(*property);
            let is_telling = written.is_some() || !is_of_access(*property);
            let text = value.as_text().map_or(value.to_string(), str::to_owned);
            (is_telling && written.and_then(Expr::constant).is_none())
                .then(|| format!("{} = {text}", property.name()))
        };
        let facts =
            self.known.facts.iter().map(|(fact, value)| (&*self.variant.set.facts[fact.index()].name, value));
        let variables =
            self.bound.iter().map(|(it, value)| (&*self.variant.rule.variables[it.index()].name, value));
        let named = facts.chain(variables).map(|(name, value)| format!("{name} = {value}"));
        self.properties.iter().filter_map(describe).chain(named).collect()
    }

    /// The first type or property pattern that reads a fact or a value, and so was not enforced.
    pub(super) fn unenforced(&self) -> Option<NodeId> {
        self.variant.active().into_iter().find(|node| {
            let node = &self.variant.nodes[node.index()];
            let properties = node.operation().into_iter().flat_map(|it| &it.properties).map(|it| &it.1);
            node.ascriptions.iter().map(|it| &it.0).chain(properties).any(|it| !self.known.decides(it, true))
        })
    }

    pub(super) fn matched(&self) -> impl Iterator<Item = (NodeId, &'f Node)> + use<'f> {
        let variant = self.variant;
        let matched = variant.active().into_iter().filter(|node| variant.matched[node.index()]);
        matched.map(|node| (node, &variant.nodes[node.index()]))
    }

    /// Draws the conclusions from the choices so far, and says whether they agree with each other and with the guard.
    /// `last` gives the literals of terms their default types.
    pub(super) fn solve(&mut self, last: bool) -> bool {
        let variant = self.variant;
        self.known.variables = vec![None; variant.rule.variables.len()];
        self.bound.iter().for_each(|(it, value)| self.known.variables[it.index()] = Some(value.clone()));
        self.known.types = vec![None; variant.nodes.len()];
        let (mut nodes, mut patterns) = (variant.nodes.clone(), Vec::new());
        for (node, property, value) in &self.properties {
            let NodeKind::Operation(operation) = &mut nodes[node.index()].kind else { continue };
            patterns
                .extend(operation.properties.extract_if(.., |it| it.0 == *property).map(|it| (it.1, value)));
            operation.properties.push((*property, Expr::Const(value.clone())));
        }
        let mut typing = Typing::new(&nodes, variant.rule.variables.len());
        typing.inherited_indices = self.chosen_property(variant.root(), Property::Indices).cloned().into();
        let active = variant.active();
        let (matched, built): (Vec<_>, Vec<_>) =
            active.iter().partition(|node| variant.matched[node.index()]);
        let mut agree = self.assigned.iter().all(|(node, ty)| typing.assign(*node, ty).is_ok());
        let returned = self.link(&mut typing, &active);
        let calls = active.iter().filter_map(|&node| {
            let operation = variant.nodes[node.index()].operation()?;
            Some((node, signature_of(operation)?, &operation.operands))
        });
        let (calls, mut defaults): (Vec<_>, _) = (calls.collect(), 0..2);
        while agree {
            agree = patterns.iter().all(|(written, value)| written.unify(value, &mut self.known) != Fit::No)
                && active.iter().all(|&node| self.type_initialiser(&mut typing, node))
                && typing.solve(&active, &mut self.known).is_ok()
                && calls
                    .iter()
                    .all(|(node, it, operands)| it.constrain(&mut typing, *node, operands).is_ok())
                && (calls.is_empty() || typing.solve(&active, &mut self.known).is_ok());
            let types: Vec<_> =
                (0..nodes.len()).map(|node| typing.type_of(NodeId::new(node)).cloned()).collect();
            if types != self.known.types {
                self.known.types = types;
            } else if !last {
                break;
            } else if let Some((number, ty)) = kept_constant(&typing, &matched, &built) {
                agree &= typing.assign(number, &ty).is_ok();
            } else {
                match defaults.next() {
                    Some(0) => agree &= typing.default_indices(&built).is_ok(),
                    Some(_) => self.give_defaults(&mut typing, &built, &returned),
                    None => break,
                }
            }
        }
        let mut clauses = variant.rule.guard.iter().flat_map(|guard| &guard.clauses);
        agree
            && self.matched().all(|(id, node)| self.is_instruction(id, node))
            && clauses.all(|(clause, _)| self.known.truth(clause) != Some(false))
    }

    /// Ties the replacement to the root, and all that is returned to each other. Gives the latter.
    fn link(&self, typing: &mut Typing<'_>, active: &[NodeId]) -> Vec<NodeId> {
        let variant = self.variant;
        let root = variant.nodes[variant.root().index()].operation();
        let is_void = root.is_some_and(|it| {
            let is_void = |op: Op| op.is(Traits::TERMINATOR) || matches!(op, Op::Store | Op::Fence);
            it.op.is_some_and(is_void) || signature_of(it).is_some_and(Signature::is_void)
        });
        if let (Replacement::Term(term), false) = (variant.replacement, is_void) {
            typing.link(variant.rule.root.node, term);
        }
        let exit = variant.rule.actions().iter().filter(|it| matches!(it.kind, dsl::ActionKind::Exit(_)));
        let mut returned: Vec<_> =
            exit.filter_map(|it| it.kind.term()).filter(|it| active.contains(it)).collect();
        for &node in active {
            match variant.kind(node) {
                NodeKind::Exit(value) => returned.extend(value),
                NodeKind::Operation(it) if it.op == Some(Op::Ret) => returned.extend(&it.operands),
                NodeKind::Operation(it) if variant.nature(node) == Some(Nature::Passage) => {
                    typing.link(node, it.operands[0])
                }
                NodeKind::Operation(it) if it.op == Some(Op::Function) => typing.link(node, variant.root()),
                NodeKind::Operation(it) => {
                    let label = TypeKind::Label.into();
                    it.successors.iter().flatten().for_each(|&block| _ = typing.assign(block, &label));
                }
                _ => {}
            }
        }
        returned.windows(2).for_each(|pair| typing.link(pair[0], pair[1]));
        returned
    }

    /// Whether a node is no variable, or one whose initialiser can have its `type`.
    fn type_initialiser(&self, typing: &mut Typing<'_>, node: NodeId) -> bool {
        let variable = self.variant.nodes[node.index()].operation().filter(|it| it.op == Some(Op::Variable));
        let ty = variable.and_then(|_| self.stated(node, Property::Type).as_type().cloned());
        let start = variable.and_then(|it| it.operands.first());
        start.zip(ty).is_none_or(|(&start, ty)| typing.assign(start, &ty).is_ok())
    }

    /// A property of a symbol, which a term takes from the root if it leaves it out.
    pub(super) fn stated(&self, node: NodeId, wanted: Property) -> Datum {
        let is_written =
            self.variant.nodes[node.index()].operation().is_some_and(|it| it.property(wanted).is_some());
        self.property(if is_written { node } else { self.variant.root() }, wanted).into()
    }

    /// The types that only a module settles, and that do not bear on the verdict.
    fn give_defaults(&self, typing: &mut Typing<'_>, built: &[NodeId], returned: &[NodeId]) {
        for &node in built {
            let ty = match self.variant.op(node) {
                _ if typing.type_of(node).is_some() => continue,
                Some(Op::Alloca) => Type::ptr(0),
                Some(Op::Call | Op::Asm) if self.variant.has_effect(node) && !returned.contains(&node) => {
                    Type::void()
                }
                _ if returned.contains(&node) => Type::int(8),
                _ => continue,
            };
            // A type that does not fit leaves the node open, which is reported.
            _ = typing.assign(node, &ty);
        }
    }

    /// A cast to the same type is no instruction, so a match cannot find one.
    fn is_instruction(&self, id: NodeId, node: &Node) -> bool {
        let is_cast = |it: &&Operation| it.op.is_some_and(|op| op.is_cast() && op != Op::BitCast);
        let Some(cast) = node.operation().filter(is_cast) else { return true };
        let [from, to] = [cast.operands[0], id].map(|node| &self.known.types[node.index()]);
        from.is_none() || from != to
    }

    /// The finished case, unless its terms cannot be typed or it fails the guard.
    pub(super) fn finish(mut self) -> Option<Self> {
        self.solve(true).then_some(self)
    }
}

//! A form with every type and property chosen.

use dsl::{
    Callee, Class, Datum, Expr, Fit, Name, Node, NodeId, NodeKind, Op, Operation, Property, Query, Type,
    Typing, VarId, World,
};

use crate::form::{Form, Replacement, reachable};
use crate::usual::{self, Breadth, Usual};
use crate::value::{Layout, MAX_LANES};
use crate::verdict::{Gap, unmodelled};

/// How many cases one form may have at each breadth.
const BUDGETS: [(Breadth, usize); 3] = [(Breadth::Full, 200), (Breadth::Few, 400), (Breadth::Fewest, 2000)];
/// Most choices end in a conflict, so the search gets this many steps for each case of its budget.
const STEPS_PER_CASE: usize = 30;

#[derive(Clone)]
pub(crate) struct Case<'f> {
    pub(crate) form: &'f Form<'f>,
    pub(crate) known: Known,
    /// The types that were picked, where the others follow.
    pub(crate) chosen: Vec<Type>,
    /// The properties of matched operations. No modelled operation has two.
    properties: Vec<(NodeId, Datum)>,
    assigned: Vec<(NodeId, Type)>,
}

/// What expressions can see without knowing any value.
#[derive(Clone)]
pub(crate) struct Known {
    variables: Vec<Option<Datum>>,
    types: Vec<Option<Type>>,
    pub(crate) layout: Layout,
}

impl World for Known {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables[variable.index()].as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.variables[variable.index()] = Some(value);
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        match question {
            Expr::Query(Query::Type, Some(node), _) => self.types[node.index()].clone().into(),
            Expr::Query(Query::Index, _, arguments) => {
                let pointer = arguments[0].evaluate(self);
                let index =
                    |ty: &Type| Some(ty.with_scalar(Type::int(self.layout.width(ty.address_space()?))));
                pointer.as_type().and_then(index).into()
            }
            _ => Datum::Absent,
        }
    }
}

impl Known {
    /// The value of an expression that depends on no fact and no matched value.
    pub(crate) fn evaluate(&self, expr: &Expr) -> Option<Datum> {
        self.decides(expr, false).then(|| expr.evaluate(&mut self.clone()))
    }

    /// With `pattern`, the expression may hold `_` and alternatives.
    fn decides(&self, expr: &Expr, pattern: bool) -> bool {
        let mut decided = true;
        expr.walk(&mut |part| {
            decided &= match part {
                Expr::Any | Expr::OneOf(_) => pattern,
                Expr::Var(variable) => self.variable(*variable).is_some(),
                Expr::Query(Query::Type, Some(node), _) => self.types[node.index()].is_some(),
                Expr::Query(query, ..) => *query == Query::Index,
                Expr::Fact(_) | Expr::Number(_) | Expr::Identical(..) | Expr::Search(..) => false,
                _ => true,
            }
        });
        decided
    }
}

pub(crate) fn cases<'f>(form: &'f Form<'f>) -> Result<Vec<Case<'f>>, Gap> {
    for (breadth, budget) in BUDGETS {
        let usual = Usual::new(form, breadth);
        let (mut done, mut open) = (Vec::new(), vec![Case::new(form, Layout::Wide)]);
        for _ in 0..budget * STEPS_PER_CASE {
            let Some(mut case) = open.pop() else { return Ok(done) };
            if !case.solve(false) {
                continue;
            }
            match case.choices(&usual)? {
                Some(choices) => open.extend(choices.into_iter().rev()),
                None => {
                    let mut narrow = case.clone();
                    narrow.known.layout = Layout::Narrow;
                    let differs = case.known.types.iter().flatten().any(Layout::matters);
                    let layouts = [Some(case), differs.then_some(narrow)].into_iter().flatten();
                    done.extend(layouts.filter_map(Case::finish));
                }
            }
            if done.len() > budget {
                break;
            }
        }
    }
    unmodelled("it leaves too many types open; write some of them")
}

/// A matched constant in a term that nothing else types, and the type that it was matched at.
fn kept_constant(typing: &Typing<'_>, matched: &[NodeId], built: &[NodeId]) -> Option<(NodeId, Type)> {
    built.iter().filter(|&&node| typing.type_of(node).is_none()).find_map(|&node| {
        let constant = *typing.constants_behind(node, matched).first()?;
        Some((node, typing.type_of(constant)?.clone()))
    })
}

fn property_of(operation: &Operation) -> Option<Property> {
    operation.op?.info().properties.first().copied()
}

impl<'f> Case<'f> {
    fn new(form: &'f Form<'f>, layout: Layout) -> Self {
        let known = Known { variables: Vec::new(), types: Vec::new(), layout };
        Case { form, known, chosen: Vec::new(), properties: Vec::new(), assigned: Vec::new() }
    }

    /// The case of a `model` for a call of `name`, if the model is of that call.
    pub(crate) fn of_call(
        model: &'f Form<'f>,
        name: &str,
        (operands, result): (&[Type], &Type),
        layout: Layout,
    ) -> Option<Self> {
        let parameters = model.nodes[model.root().index()].children();
        let mut case = Case::new(model, layout);
        case.assigned.extend(parameters.iter().copied().zip(operands.iter().cloned()));
        case.assigned.push((model.root(), result.clone()));
        let fits = parameters.len() == operands.len() && case.solve(true);
        (fits && case.callee(model.root())? == name).then_some(case)
    }

    /// The same choices in the [`Form::unfolded`] of this case's form, unless its terms cannot be typed.
    pub(crate) fn carried_to<'u>(&self, form: &'u Form<'u>) -> Option<Case<'u>> {
        // The inputs that stand for a `..` are numbered after all the nodes of the rule.
        let (before, after) = (self.form.rule.nodes.len(), form.rule.nodes.len());
        let renumber =
            |node: NodeId| node.index().checked_sub(before).map_or(node, |input| NodeId::new(after + input));
        let mut case = Case::new(form, self.known.layout);
        case.chosen = self.chosen.clone();
        case.properties = self.properties.clone();
        case.assigned = self.assigned.iter().map(|(node, ty)| (renumber(*node), ty.clone())).collect();
        case.finish()
    }

    /// Where in the rule a case is, for messages.
    pub(crate) fn place(&self) -> String {
        let types: Vec<_> = self.chosen.iter().map(Type::to_string).collect();
        let part =
            |word: &str, text: &str| if text.is_empty() { String::new() } else { format!(" {word} {text}") };
        part("for", &self.form.rule.instance) + &part("at", &types.join(" and "))
    }

    pub(crate) fn type_of(&self, node: NodeId) -> Result<&Type, Gap> {
        let unknown = || Gap::Value(format!("the type of {} depends on the module", self.form.name(node)));
        self.known.types[node.index()].as_ref().ok_or_else(unknown)
    }

    pub(crate) fn callee(&self, node: NodeId) -> Option<String> {
        let Callee::Named(callee) = &self.form.nodes[node.index()].operation()?.callee else { return None };
        match &callee.name {
            Name::Exact(name) => Some(name.to_string()),
            Name::Computed(name, _) => Some(self.known.evaluate(name)?.as_text()?.into()),
            Name::Glob(_) => None,
        }
    }

    /// An operation's predicate, indices, mask or element type, whether chosen, written or inherited.
    pub(crate) fn property(&self, node: NodeId) -> Option<Datum> {
        let chosen = |node| self.properties.iter().find(|it| it.0 == node).map(|it| it.1.clone());
        let operation = self.form.nodes[node.index()].operation()?;
        let root = self.form.root();
        match operation.property(property_of(operation)?) {
            _ if self.form.matched[node.index()] => chosen(node),
            Some(written) => self.known.evaluate(written).filter(|value| *value != Datum::Absent),
            // No call has a property, so it does not matter whose callee is whose.
            None if operation.is_like(self.form.nodes[root.index()].operation()?.op?, || false) => {
                chosen(root)
            }
            None => None,
        }
    }

    /// The matched properties that the rule does not fix.
    pub(crate) fn open_properties(&self) -> Vec<String> {
        let describe = |(node, value): &(NodeId, Datum)| {
            let operation = self.form.nodes[node.index()].operation()?;
            let property = property_of(operation)?;
            let value = value.as_text().map_or(value.to_string(), str::to_owned);
            let open = operation.property(property).and_then(Expr::constant).is_none();
            open.then(|| format!("{} = {value}", property.name()))
        };
        self.properties.iter().filter_map(describe).collect()
    }

    /// The first type or property pattern that reads a fact or a value, and so was not enforced.
    pub(crate) fn unenforced(&self) -> Option<NodeId> {
        self.form.active().into_iter().find(|node| {
            let node = &self.form.nodes[node.index()];
            let properties = node.operation().into_iter().flat_map(|it| &it.properties).map(|it| &it.1);
            node.ascriptions.iter().map(|it| &it.0).chain(properties).any(|it| !self.known.decides(it, true))
        })
    }

    fn matched(&self) -> impl Iterator<Item = (NodeId, &'f Node)> {
        let form = self.form;
        let matched = form.active().into_iter().filter(|node| form.matched[node.index()]);
        matched.map(|node| (node, &form.nodes[node.index()]))
    }

    /// Draws the conclusions from the choices so far, and says whether they agree. `last` gives
    /// the literals of terms their default types.
    fn solve(&mut self, last: bool) -> bool {
        let form = self.form;
        self.known.variables = vec![None; form.rule.variables.len()];
        self.known.types = vec![None; form.nodes.len()];
        let (mut nodes, mut patterns) = (form.nodes.clone(), Vec::new());
        for (node, value) in &self.properties {
            let NodeKind::Operation(operation) = &mut nodes[node.index()].kind else { continue };
            patterns.extend(operation.properties.pop().map(|(_, written)| (written, value)));
            operation.properties.extend(property_of(operation).map(|it| (it, Expr::Const(value.clone()))));
        }
        let mut typing = Typing::new(&nodes, form.rule.variables.len());
        if let Some((_, indices)) = self.properties.iter().find(|it| it.0 == form.root()) {
            typing.inherited_indices = indices.clone();
        }
        if let Replacement::Term(term) = form.replacement {
            typing.link(form.rule.root.node, term);
        }
        let active = form.active();
        let (matched, built): (Vec<_>, Vec<_>) = active.iter().partition(|node| form.matched[node.index()]);
        let mut agree = self.assigned.iter().all(|(node, ty)| typing.assign(*node, ty).is_ok());
        let mut has_default_indices = false;
        while agree {
            agree = patterns.iter().all(|(written, value)| written.unify(value, &mut self.known) != Fit::No)
                && typing.solve(&active, &mut self.known).is_ok();
            let types: Vec<_> =
                (0..nodes.len()).map(|node| typing.type_of(NodeId::new(node)).cloned()).collect();
            if types != self.known.types {
                self.known.types = types;
            } else if !last {
                break;
            } else if let Some((number, ty)) = kept_constant(&typing, &matched, &built) {
                agree &= typing.assign(number, &ty).is_ok();
            } else if !has_default_indices {
                has_default_indices = true;
                agree &= typing.default_indices(&built).is_ok();
            } else {
                break;
            }
        }
        agree && self.matched().all(|(id, node)| self.is_instruction(id, node))
    }

    /// A cast to the same type is no instruction, so a match cannot find one.
    fn is_instruction(&self, id: NodeId, node: &Node) -> bool {
        let is_cast = |it: &&Operation| it.op.is_some_and(|op| op.is_cast() && op != Op::BitCast);
        let Some(cast) = node.operation().filter(is_cast) else { return true };
        let [from, to] = [cast.operands[0], id].map(|node| &self.known.types[node.index()]);
        from.is_none() || from != to
    }

    /// The ways to settle the next open property or type; `None` if all are settled.
    fn choices(&self, usual: &Usual) -> Result<Option<Vec<Self>>, Gap> {
        for (id, node) in self.matched().filter(|(id, _)| self.properties.iter().all(|it| it.0 != *id)) {
            let Some(operation) = node.operation() else { continue };
            let Some(property) = property_of(operation) else { continue };
            let written = operation.property(property).and_then(|written| self.known.evaluate(written));
            let values = match (written.clone(), property, &self.known.types[operation.operands[0].index()]) {
                (Some(value), Property::Indices | Property::Mask, _) => {
                    vec![Datum::List(value.as_list().into())]
                }
                (Some(value), ..) => vec![value],
                (None, Property::Indices | Property::Mask | Property::Type, None) => continue,
                (None, Property::Indices, Some(aggregate)) => paths(aggregate),
                (None, Property::Type, _) => usual::pointees().into_iter().map(Datum::Type).collect(),
                (None, Property::Mask, _) => return unmodelled("its `mask` is left open"),
                (None, ..) => property.words().iter().map(|word| Datum::text(word)).collect(),
            };
            let with = |value: Datum| {
                let mut case = self.clone();
                case.chosen.extend(value.as_type().filter(|_| written.is_none()).cloned());
                case.properties.push((id, value));
                case
            };
            return Ok(Some(values.into_iter().map(with).collect()));
        }
        let Some((id, _)) = self.matched().find(|(id, _)| self.known.types[id.index()].is_none()) else {
            return Ok(None);
        };
        // A pattern on another node can be about this one's type too.
        let patterns = self.matched().flat_map(|(_, node)| &node.ascriptions).map(|(pattern, _)| pattern);
        let mut candidates = usual.candidates(patterns, &mut self.known.clone());
        candidates.retain(|ty| (Class::VALUE - Class::OTHER).admits(ty));
        let with = |ty: Type| {
            let mut case = self.clone();
            case.chosen.push(ty.clone());
            case.assigned.push((id, ty));
            case
        };
        Ok(Some(candidates.into_iter().map(with).collect()))
    }

    /// The finished case, unless its terms cannot be typed or its types fail the guard.
    fn finish(mut self) -> Option<Self> {
        let mut clauses = self.form.rule.guard.iter().flat_map(|guard| &guard.clauses);
        let fits = self.solve(true)
            && clauses.all(|(clause, _)| self.known.evaluate(clause).is_none_or(|value| value.is_true()));
        fits.then_some(self)
    }

    /// Whether the replacement uses each node.
    pub(crate) fn kept(&self) -> Vec<bool> {
        let form = self.form;
        let tops = match form.replacement {
            Replacement::Term(_) => form.built.clone(),
            _ => form.nodes[form.root().index()].children(),
        };
        let mut kept = vec![false; form.nodes.len()];
        reachable(&form.nodes, &tops).iter().for_each(|node| kept[node.index()] = true);
        kept
    }
}

/// Every list of indices into an aggregate.
fn paths(aggregate: &Type) -> Vec<Datum> {
    let mut found = Vec::new();
    for (index, field) in (0..=MAX_LANES as u64).map_while(|index| Some((index, aggregate.field(index)?))) {
        let deeper = [Datum::List([].into())].into_iter().chain(paths(field));
        found.extend(deeper.map(|rest| Datum::List([&[Datum::int(index)], rest.as_list()].concat().into())));
        if found.len() > 2 * MAX_LANES {
            break;
        }
    }
    found
}

//! A match without IR, at which a rule's terms are unfolded, typed and written out as text.

use gpufix_dsl::{
    ActionKind, Callee, Datum, Expr, ListOperand, Name, NodeId, NodeKind, Place, Query, Rule, RuleKind, Type,
    Typing, VarId, World, used_values,
};

use crate::compile;

/// What a rule has matched: the type of its root, the types in its `..%rest`, and its variables.
#[derive(Default)]
pub(crate) struct Given<'a> {
    pub(crate) root: Option<&'a str>,
    pub(crate) rest: &'a [&'a str],
    pub(crate) variables: &'a [(&'a str, Datum)],
}

pub(crate) fn ty(text: &str) -> Type {
    Type::parse(text).unwrap()
}

struct Site {
    variables: Vec<Option<Datum>>,
    rest: Vec<Type>,
    /// For each node, its place in `rest` if it is one of those operands.
    places: Vec<Option<usize>>,
    types: Vec<Option<Type>>,
}

impl World for Site {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables[variable.index()].as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.variables[variable.index()] = Some(value);
    }

    fn bind_operand(&mut self, operand: ListOperand, index: usize) {
        self.places[operand.node.index()] = Some(index);
        self.types[operand.node.index()] = Some(self.rest[index].clone());
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        match question {
            Expr::Query(Query::Length, ..) => Datum::int(self.rest.len()),
            Expr::Query(Query::Type, Some(node), _) => self.types[node.index()].clone().into(),
            _ => Datum::Absent,
        }
    }
}

impl Site {
    fn new(rule: &Rule, given: &Given<'_>) -> Site {
        let value = |name: &str| given.variables.iter().find(|it| it.0 == name).map(|it| it.1.clone());
        let mut site = Site {
            variables: rule.variables.iter().map(|variable| value(&variable.name)).collect(),
            rest: given.rest.iter().map(|text| ty(text)).collect(),
            places: vec![None; rule.nodes.len()],
            types: vec![None; rule.nodes.len()],
        };
        let matched: Vec<_> = (0..=rule.root.node.index()).map(NodeId::new).collect();
        let mut typing = Typing::new(&rule.nodes, rule.variables.len());
        typing.assign(rule.root.node, &ty(given.root.unwrap_or("void"))).unwrap();
        typing.solve(&matched, &mut site).unwrap();
        matched.iter().for_each(|&node| site.types[node.index()] = typing.type_of(node).cloned());
        site
    }

    fn infer(&mut self, rule: &Rule, tops: &[ActionKind]) -> Result<Vec<NodeId>, String> {
        let mut is_active = vec![false; rule.nodes.len()];
        tops.iter().filter_map(|top| top.term()).for_each(|top| is_active[top.index()] = true);
        for index in (0..is_active.len()).rev() {
            if is_active[index] {
                rule.nodes[index].for_each_child(|child| is_active[child.index()] = true);
            }
        }
        let terms = (0..is_active.len()).map(NodeId::new).filter(|&node| rule.is_term(node));
        let active: Vec<_> = terms.filter(|node| is_active[node.index()]).collect();
        let mut typing = Typing::new(&rule.nodes, rule.variables.len());
        for (index, known) in self.types.iter().enumerate() {
            known.iter().for_each(|known| typing.assign(NodeId::new(index), known).unwrap());
        }
        let mut wanted = Vec::new();
        if let Some(&ActionKind::Replace(term)) = tops.last()
            && typing.type_of(rule.root.node) != Some(&Type::void())
        {
            typing.link(rule.root.node, term);
            wanted.push(term);
        }
        typing.solve(&active, self).map_err(|conflict| conflict.message)?;
        typing.default_indices(&active).unwrap();
        let used = used_values(&rule.nodes, &active, &wanted);
        for &node in &active {
            if !used[node.index()] && rule[node].operation().is_some() && typing.type_of(node).is_none() {
                typing.assign(node, &Type::void()).unwrap();
            }
        }
        typing.solve(&active, self).map_err(|conflict| conflict.message)?;
        active.iter().for_each(|&node| self.types[node.index()] = typing.type_of(node).cloned());
        Ok(active)
    }

    /// A line for an instruction or a branch, which other lines call by its number. Other nodes have none.
    fn line(&mut self, rule: &Rule, node: NodeId, names: &mut [String], number: usize) -> Option<String> {
        let ty = self.types[node.index()].as_ref().map_or("?".into(), Type::to_string);
        let head = match &rule[node].kind {
            NodeKind::Operation(operation) => match &operation.callee {
                Callee::Named(callee) if let Name::Computed(name, _) = &callee.name => {
                    format!("@{}", name.evaluate(self).as_text().unwrap())
                }
                Callee::Named(callee) => format!("@{}", callee.name.outline()),
                _ => operation.op.unwrap().name().into(),
            },
            NodeKind::If(_) => "if".into(),
            NodeKind::Loop(_) => "loop".into(),
            NodeKind::Again(_) => "again".into(),
            NodeKind::Assemble(_) => "assemble".into(),
            kind => {
                names[node.index()] = match kind {
                    NodeKind::Number(number) => format!("{ty} {}", number.evaluate(self)),
                    NodeKind::Sequence(steps) => {
                        steps.last().map_or("()".into(), |it| names[it.index()].clone())
                    }
                    NodeKind::Any => format!("rest{}", self.places[node.index()].unwrap()),
                    NodeKind::LoopVariable => "variable".into(),
                    _ => panic!("{kind:?} is left"),
                };
                return None;
            }
        };
        let mut operands: Vec<_> = rule[node].children().iter().map(|it| names[it.index()].clone()).collect();
        for annotation in rule[node].operation().iter().flat_map(|operation| &operation.annotations) {
            if let Place::Operand(index) = annotation.place {
                operands[index] += &format!(" {}", annotation.name);
            }
        }
        let line = format!("#{number} = {head}({}): {ty}\n", operands.join(", "));
        names[node.index()] = format!("#{number}");
        Some(line)
    }
}

/// What the last rule of `text` builds, or why it cannot.
pub(crate) fn built(text: &str, given: &Given<'_>) -> String {
    let set = compile(text);
    let written = set.rules.last().unwrap();
    let mut site = Site::new(written, given);
    let unfolded = match written.unfold(&mut site) {
        Ok(unfolded) => unfolded,
        Err(error) => return format!("`{}`: {}", set.text(error.span), error.message),
    };
    let rule = &unfolded.rule;
    site.variables.resize(rule.variables.len(), None);
    site.places.resize(rule.nodes.len(), None);
    site.types.resize(rule.nodes.len(), None);
    unfolded.operands.iter().for_each(|&(operand, index)| site.bind_operand(operand, index));
    let RuleKind::Directed(actions) = &rule.kind else { panic!("the rule is not directed") };
    let active = match site.infer(rule, &actions.iter().map(|action| action.kind).collect::<Vec<_>>()) {
        Ok(active) => active,
        Err(message) => return message,
    };
    let mut names: Vec<String> = written.nodes.iter().map(|node| set.text(node.span).into()).collect();
    names.resize(rule.nodes.len(), String::new());
    let mut lines = Vec::new();
    for node in active {
        lines.extend(site.line(rule, node, &mut names, lines.len()));
    }
    lines.concat()
}

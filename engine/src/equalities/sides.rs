//! The other sides of equalities, as they were planned for earlier matches in one e-graph.
//!
//! The planner sees of a class only its type, its constant, and which other classes it is. Most matches in a graph
//! agree in all of that with an earlier one, and take its plan with their own classes put in.

use dsl::{Datum, Expr, Rule, RuleId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{OperationId, TypeId, Value};
use crate::matcher::{Bindings, Form, View};
use crate::plan::{Plan, Ref};

/// The classes of a match, each once.
pub(super) type Classes = SmallVec<[Value; 8]>;

pub(super) type OtherSides = FxHashMap<Situation, OtherSide>;

pub(super) struct OtherSide {
    pub(super) plan: Plan,
    pub(super) result: Ref,
    /// Those of the match that it was planned for.
    pub(super) classes: Classes,
}

/// All that the plan of a match depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Situation {
    rule: RuleId,
    operation: OperationId,
    swapped: bool,
    variables: Vec<Option<Datum>>,
    /// For the root, its operands and each node: how many classes it has, and then the place of each in `classes`.
    places: SmallVec<[u32; 48]>,
    classes: SmallVec<[(TypeId, Option<Value>); 8]>,
}

impl Situation {
    pub(super) fn new(
        view: &dyn View,
        rule: RuleId,
        root: Value,
        form: &Form,
        bindings: &Bindings,
    ) -> (Self, Classes) {
        let (mut places, mut classes) = (SmallVec::new(), Classes::new());
        let mut add = |bound: &[Value]| {
            places.push(bound.len() as u32);
            for &class in bound {
                let place = classes.iter().position(|&known| known == class).unwrap_or(classes.len());
                if place == classes.len() {
                    classes.push(class);
                }
                places.push(place as u32);
            }
        };
        add(&[root]);
        add(&form.operands);
        bindings.nodes().iter().for_each(|bound| add(bound.as_ref().map_or(&[], |bound| bound.values())));
        let situation = Situation {
            rule,
            operation: form.operation,
            swapped: bindings.swapped,
            variables: bindings.variables().into(),
            places,
            classes: classes.iter().map(|&class| (view.type_id(class), view.value(class))).collect(),
        };
        (situation, classes)
    }
}

/// Whether a side looks at the forms of a class, so that each match needs a plan of its own.
pub(super) fn searches(rule: &Rule) -> bool {
    let mut found = false;
    for node in rule.terms() {
        node.for_each_expression(|expr| expr.walk(&mut |part| found |= matches!(part, Expr::Search(..))));
    }
    found
}

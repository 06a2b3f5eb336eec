//! The call graph.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Module, Value};

pub(crate) struct CallOrder {
    /// The defined functions, callees first.
    pub(crate) functions: Vec<Value>,
    pub(crate) recursive: FxHashSet<Value>,
}

impl CallOrder {
    pub(crate) fn new(module: &Module) -> Self {
        let mut graph = DiGraph::<Value, ()>::new();
        let nodes: FxHashMap<_, _> =
            module.definitions().map(|function| (function, graph.add_node(function))).collect();
        for callee in module.definitions() {
            let calls = module.users(callee).filter(|&user| module.callee(user) == Some(callee));
            let callers = calls.filter_map(|call| nodes.get(&module.home(call)?));
            callers.for_each(|&caller| _ = graph.add_edge(caller, nodes[&callee], ()));
        }
        let (mut functions, mut recursive) = (Vec::new(), FxHashSet::default());
        for component in kosaraju_scc(&graph) {
            let members = component.iter().map(|&node| graph[node]);
            if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
                recursive.extend(members.clone());
            }
            functions.extend(members);
        }
        CallOrder { functions, recursive }
    }

    /// The order of the module, for rules that do not look from one function into another.
    pub(crate) fn as_written(module: &Module) -> Self {
        CallOrder { functions: module.definitions().collect(), recursive: FxHashSet::default() }
    }
}

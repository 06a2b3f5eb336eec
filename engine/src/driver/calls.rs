//! The call graph.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::ir::{Module, Value};

/// The defined functions, callees first. On the way, this marks those that are recursive.
pub(super) fn callees_first(module: &mut Module) -> Vec<Value> {
    let mut graph = DiGraph::<Value, ()>::new();
    let nodes: FxHashMap<_, _> =
        module.definitions().map(|function| (function, graph.add_node(function))).collect();
    for callee in module.definitions() {
        let callers = module.calls_of(callee).filter_map(|call| nodes.get(&module.home(call)?));
        callers.for_each(|&caller| _ = graph.add_edge(caller, nodes[&callee], ()));
    }
    let mut functions = Vec::new();
    for component in kosaraju_scc(&graph) {
        let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
        for function in component.into_iter().map(|node| graph[node]) {
            module.function_mut(function).is_recursive = is_recursive;
            functions.push(function);
        }
    }
    functions
}

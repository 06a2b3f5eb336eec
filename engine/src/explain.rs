//! Why a rule did not fire. Nothing here runs unless one is being explained.

use dsl::{Callee, NodeKind, Rule, RuleId, RuleKind, Span, StageId};

use crate::index::same_head;
use crate::ir::{Module, Value};
use crate::matcher::{Matcher, Nearest, closed_name};
use crate::outcome::Miss;
use crate::program::{Closed, Context};
use crate::rewriter::Rewriter;

/// The progress of a match that held in full.
const MATCHED: u32 = u32::MAX;

/// How many misses are described for each stage. Describing one costs a print of the instruction.
const MAX_MISSES: usize = 100;

/// Notes the rules being explained that also match where `winner` is about to fire.
pub(crate) fn note_winner(rewriter: &mut Rewriter<'_>, winner: RuleId, root: Value, edge: Option<usize>) {
    let (rules, explained) = (rewriter.program.rules, &rewriter.options.explain);
    if explained.contains(&winner) || rewriter.outcome.misses.len() >= MAX_MISSES {
        return;
    }
    let is_rival = |&&rule: &&RuleId| {
        let mut matcher = Matcher::new(rewriter.context(), rule, rewriter.function, root);
        matcher.bindings.edge = edge;
        rules[rule].header.stage >= rules[winner].header.stage && matcher.matches()
    };
    if let Some(&rule) = explained.iter().find(is_rival) {
        let (loser, winner) = (&rules[rule], &rules[winner]);
        let reason = match () {
            _ if loser.header.stage != winner.header.stage => "its stage runs earlier",
            _ if matches!(loser.kind, RuleKind::Equality { .. }) => "directed rules run before equalities",
            _ if winner.specificity > loser.specificity => "it is more specific",
            _ => "it is as specific, and comes first",
        };
        let why = format!("it matches, but rule `{}` won: {reason}", winner.name());
        let miss =
            Miss { rule, place: rewriter.place(root), span: loser.header.span, why, progress: MATCHED };
        rewriter.outcome.misses.push(miss);
    }
}

/// The near misses of the explained rules of a stage, or of none, in a module that has been exported.
pub(crate) fn misses(context: Context<'_>, explained: &[RuleId], stage: Option<StageId>) -> Vec<Miss> {
    let (module, rules) = (context.module, context.program.rules);
    let applies = |&&id: &&RuleId| rules[id].header.stage == stage && rules[id].header.level == module.level;
    let explained: Vec<_> = explained.iter().filter(applies).copied().collect();
    let mut found = Vec::new();
    for function in module.definitions().filter(|_| !explained.is_empty()) {
        for block in module.children(function) {
            let edges = (0..).map_while(|edge| module.edge(block, edge).map(|_| (block, Some(edge))));
            for (root, edge) in module.children(block).chain([block]).map(|root| (root, None)).chain(edges) {
                let near = explained.iter().filter(|&&rule| is_near(module, &rules[rule], root, edge));
                let each =
                    near.filter_map(|&rule| Some((rule, attempt(context, rule, function, root, edge)?)));
                found
                    .extend(each.rev().max_by_key(|(_, miss)| miss.0).map(|(rule, miss)| (rule, root, miss)));
            }
        }
    }
    found.sort_by_key(|(_, _, miss)| std::cmp::Reverse(miss.0));
    let describe = |(rule, root, (progress, span, why))| Miss {
        rule,
        place: context.host.describe(module, root),
        span,
        why,
        progress,
    };
    found.into_iter().take(MAX_MISSES).map(describe).collect()
}

/// Whether a root has the opcode of a rule, and for a call its callee.
fn is_near(module: &Module, rule: &Rule, root: Value, edge: Option<usize>) -> bool {
    rule.heads(rule.root).iter().any(|&head| match (&rule[head].kind, module.operation(root)) {
        (NodeKind::Operation(pattern), Some(found)) if matches!(pattern.callee, Callee::Containing(_)) => {
            found.function().is_some_and(|callee| module.is_defined(callee))
        }
        (NodeKind::Operation(pattern), Some(found)) => same_head(module, pattern, found),
        (NodeKind::Block(_), None) => edge.is_none(),
        (NodeKind::Edge { .. }, None) => edge.is_some(),
        (kind, found) => matches!(kind, NodeKind::Any) && found.is_some(),
    })
}

fn attempt(
    context: Context<'_>,
    id: RuleId,
    function: Value,
    root: Value,
    edge: Option<usize>,
) -> Option<(u32, Span, String)> {
    let rule = &context.program.rules[id];
    let mut matcher = Matcher::new(context, id, function, root);
    (matcher.bindings.edge, matcher.nearest) = (edge, Some(Nearest::default()));
    if !matcher.matches() {
        let Nearest { progress, failure } = matcher.nearest?;
        return failure.map(|(span, why)| (progress, span, why));
    }
    if let Some((span, why)) =
        closed_import(context, rule.header.span.file, context.program.rules.sources.len())
    {
        return Some((MATCHED, span, why));
    }
    let why = match &rule.kind {
        _ if !context.program.active().any(|(active, _)| active == id) => "it matches, but it is disabled",
        RuleKind::Equality { .. } => "it matches, but the other form is not cheaper, or not legal",
        RuleKind::Directed(actions) if actions[0].kind == dsl::ActionKind::Inline => {
            "it matches, but the callee is recursive, can be replaced at link time, or cannot be inlined"
        }
        RuleKind::Directed(_) => "it matches, but would only rebuild what is there, or the fuel ran out",
        _ => return None,
    };
    Some((MATCHED, rule.header.span, why.into()))
}

/// The clause that keeps a file from being imported, at most `depth` imports up.
fn closed_import(context: Context<'_>, file: dsl::FileId, depth: usize) -> Option<(Span, String)> {
    let rules = context.program.rules;
    let import =
        rules.imports.iter().find(|import| import.file == file && !context.program.includes(file))?;
    let mut world = Closed { context, variables: Vec::new() };
    match import.guard.iter().flat_map(|guard| &guard.clauses).find(|(clause, _)| !clause.holds(&mut world)) {
        Some((clause, span)) => {
            let values = Matcher::values(clause, &mut world, |part| closed_name(rules, part));
            Some((*span, format!("it matches, but the guard of its import is false{values}")))
        }
        None => closed_import(context, import.by?, depth.checked_sub(1)?),
    }
}

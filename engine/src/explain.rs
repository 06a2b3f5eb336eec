//! Why a rule did not fire. Nothing here runs unless one is being explained.
//!
//! A root is tried when another rule is about to rewrite it, and otherwise when the stage of the
//! explained rule is over. The instances of a `for` are tried together, and the nearest speaks for all.

use dsl::{Callee, Name, NodeKind, Rule, RuleId, RuleKind, Span, StageId};

use crate::build::Builder;
use crate::equalities::Appraiser;
use crate::index::same_head;
use crate::ir::{Kind, Module, Value, Wave};
use crate::ledger::Failure;
use crate::matcher::{Matcher, Nearest, closed_name};
use crate::outcome::Miss;
use crate::planner;
use crate::program::{Closed, Context};
use crate::rewriter::Rewriter;

const MATCHED: u32 = Failure::MATCHED;
/// The progress of a match in the input, and of a call with a name like the rule's. Each is kept only if
/// nothing better turns up.
const MATCHED_INPUT: u32 = MATCHED - 1;
const SIMILAR_CALLEE: u32 = 0;

/// When the whole module is looked at. It has been exported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Start,
    After(StageId),
    End,
}

#[derive(Clone, Copy)]
struct Root {
    /// An instruction, a block or a symbol.
    value: Value,
    /// The number of an edge of that block.
    edge: Option<usize>,
}

/// Notes how near the rules being explained come where `winner` is about to fire.
pub(crate) fn note_winner(rewriter: &mut Rewriter<'_>, winner: RuleId, root: Value, edge: Option<usize>) {
    let rules = rewriter.editor.unit.program.rules;
    for item in items(rewriter) {
        let (loser, won) = (&rules[item[0]], &rules[winner]);
        if loser.item() == won.item() || loser.header.stage < won.header.stage {
            continue;
        }
        let root = Root { value: root, edge };
        let Some(mut failure) = nearest(rewriter.context(), item, root) else { continue };
        if failure.progress < MATCHED {
            failure.why += &format!("; then rule `{}` rewrote it", won.name());
        } else if failure.why.is_empty() && !note_obstacle(rewriter, &mut failure, root) {
            let reason = if loser.header.stage != won.header.stage {
                "its stage runs earlier"
            } else if matches!(loser.kind, RuleKind::Equality { .. }) {
                "directed rules run before equalities"
            } else if won.specificity > rules[failure.rule].specificity {
                "it is more specific"
            } else {
                "it is as specific, and comes first"
            };
            failure.why = format!("it matches, but rule `{}` won: {reason}", won.name());
        }
        rewriter.ledger.record_miss(rewriter.editor.context(), root.value, failure);
    }
}

/// Tries the explained rules that have something to say at this moment on the whole module.
pub(crate) fn survey(rewriter: &mut Rewriter<'_>, moment: Moment) {
    let rules = rewriter.editor.unit.program.rules;
    for item in items(rewriter) {
        let is_own = |miss: &Miss| rules[miss.rule].item() == rules[item[0]].item();
        let has = |misses: &[Miss], least| misses.iter().any(|miss| is_own(miss) && miss.progress >= least);
        let turn = rules[item[0]].header.stage.map_or(Moment::End, Moment::After);
        let is_wanted = match moment {
            Moment::End => turn == moment || !has(&rewriter.ledger.outcome.misses, MATCHED),
            _ => turn == moment || moment == Moment::Start,
        };
        if is_wanted {
            let module = rewriter.module();
            let owners: Vec<_> = match rules[item[0]].has_symbols {
                true => module.variables().chain(module.functions()).collect(),
                false => module.definitions().collect(),
            };
            for function in owners {
                survey_function(rewriter, function, item, moment, turn);
            }
        }
        if moment == Moment::End {
            let outcome = &mut rewriter.ledger.outcome;
            let fired = item.iter().any(|rule| outcome.fired[rule.index()] > 0);
            for weak in [MATCHED_INPUT, SIMILAR_CALLEE] {
                if fired || has(&outcome.misses, weak + 1) {
                    outcome.misses.retain(|miss| !is_own(miss) || miss.progress != weak);
                }
            }
        }
    }
}

/// Tries the explained rules of an earlier stage on linked code that has just been through it.
pub(crate) fn survey_linked(rewriter: &mut Rewriter<'_>, stage: StageId, first: Wave) {
    let (rules, turn) = (rewriter.editor.unit.program.rules, Moment::After(stage));
    for item in items(rewriter).filter(|item| rules[item[0]].header.stage == Some(stage)) {
        let module = rewriter.module();
        for function in Vec::from_iter(module.definitions().filter(|&it| module.wave(it) >= first)) {
            survey_function(rewriter, function, item, turn, turn);
        }
    }
}

fn survey_function(
    rewriter: &mut Rewriter<'_>,
    function: Value,
    item: &[RuleId],
    moment: Moment,
    turn: Moment,
) {
    let (rules, mut appraiser) = (rewriter.editor.unit.program.rules, None);
    for root in roots(rewriter.module(), function) {
        let mut found = nearest(rewriter.context(), item, root);
        if found.is_none() && moment == Moment::Start {
            found = item.iter().find_map(|&rule| similar(rewriter.context(), rule, root.value));
        }
        let Some(mut failure) = found else { continue };
        let (rule, is_open) = (&rules[failure.rule], failure.why.is_empty());
        if moment != turn && !is_open && failure.progress != SIMILAR_CALLEE {
            continue;
        }
        if is_open {
            failure.why = match (&rule.kind, rule.header.stage) {
                (_, None) => continue,
                (_, Some(stage)) if !rewriter.ledger.options.runs(stage) => match moment {
                    Moment::End => "it matches, but its stage does not run".into(),
                    _ => continue,
                },
                _ if moment == Moment::Start => {
                    failure.progress = MATCHED_INPUT;
                    "it matches the input, but other rules changed or removed this before its turn".into()
                }
                (_, Some(stage)) if moment == Moment::End => {
                    format!(
                        "it matches only after its stage, `{}`, is over",
                        rules.stages[stage.index()].name
                    )
                }
                _ if rewriter.ledger.is_stopped() => "it matches, but the fuel ran out".into(),
                (RuleKind::Equality { .. }, Some(stage)) => {
                    let appraiser =
                        appraiser.get_or_insert_with(|| Appraiser::new(rewriter.context(), stage, function));
                    format!("it matches, but {}", appraiser.objection(rewriter, item, root.value))
                }
                _ => {
                    note_obstacle(rewriter, &mut failure, root);
                    failure.why.clone()
                }
            };
        }
        rewriter.ledger.record_miss(rewriter.editor.context(), root.value, failure);
    }
}

/// Puts in a failure what keeps a directed rule that matches from being applied. Returns whether anything does.
fn note_obstacle(rewriter: &mut Rewriter<'_>, failure: &mut Failure, root: Root) -> bool {
    if rewriter.editor.unit.program.rules[failure.rule].actions().is_empty() {
        return false;
    }
    let mut matcher = Matcher::at(rewriter.context(), failure.rule, root.value, root.edge);
    matcher.matches();
    let bindings = matcher.bindings;
    let Err(fault) = planner::plan(Builder::new(rewriter.unit(), root.value), failure.rule, bindings) else {
        return false;
    };
    failure.why = format!("it matches, but {}", fault.obstacle);
    true
}

/// The instances of each explained rule of the module's level.
fn items<'a>(rewriter: &Rewriter<'a>) -> impl Iterator<Item = &'a [RuleId]> + use<'a> {
    let (rules, level) = (rewriter.editor.unit.program.rules, rewriter.module().level);
    let items = rewriter.ledger.options.explain.chunk_by(|&a, &b| rules[a].item() == rules[b].item());
    items.filter(move |item| rules[item[0]].header.level == level)
}

fn roots(module: &Module, function: Value) -> Vec<Root> {
    let of_block = |block| {
        let edges = module.edge_numbers(block).map(move |edge| Root { value: block, edge: Some(edge) });
        module.children(block).chain([block]).map(|value| Root { value, edge: None }).chain(edges)
    };
    let symbols = module.symbols_of(function).map(|value| Root { value, edge: None });
    symbols.chain(module.children(function).flat_map(of_block)).collect()
}

/// How the nearest instance fails. If it matches, and nothing keeps it from running, `why` is empty.
fn nearest(context: Context<'_>, item: &[RuleId], root: Root) -> Option<Failure> {
    let near = item.iter().filter(|&&rule| is_near(context.module, &context.program.rules[rule], root));
    near.filter_map(|&rule| attempt(context, rule, root)).rev().max_by_key(|failure| failure.progress)
}

/// Whether a root has the opcode of a rule, and for a call its callee.
fn is_near(module: &Module, rule: &Rule, Root { value: root, edge }: Root) -> bool {
    let is_symbol = !matches!(module.kind(root), Kind::Instruction(_) | Kind::Block);
    rule.root.heads.iter().any(|&head| match (&rule[head].kind, module.operation(root)) {
        _ if is_symbol => rule[head].symbol().is_some_and(|op| module.symbol_kind(root) == Some(op)),
        (NodeKind::Operation(pattern), Some(found)) => same_head(module, pattern, found),
        (NodeKind::Block(_), None) => edge.is_none(),
        (NodeKind::Edge { .. }, None) => edge.is_some(),
        (kind, found) => matches!(kind, NodeKind::Any) && found.is_some(),
    })
}

/// A call whose callee the rule may have misspelled.
fn similar(context: Context<'_>, id: RuleId, root: Value) -> Option<Failure> {
    let (module, rule) = (context.module, &context.program.rules[id]);
    let found = module.operation(root)?;
    rule.root.heads.iter().find_map(|&head| {
        let Callee::Named(callee) = &rule[head].operation()?.callee else { return None };
        let Name::Exact(written) = &callee.name else { return None };
        dsl::did_you_mean(written, module.callee_names(found))?;
        let why = format!("nothing has this name; the nearest is `{}`", module.callee_names(found).last()?);
        Some(Failure { rule: id, progress: SIMILAR_CALLEE, span: rule[head].span, why, part: None })
    })
}

fn attempt(context: Context<'_>, rule: RuleId, root: Root) -> Option<Failure> {
    let (rules, mut matcher) = (context.program.rules, Matcher::at(context, rule, root.value, root.edge));
    matcher.nearest = Some(Nearest::default());
    if !matcher.matches() {
        let Nearest { progress, failure, part } = matcher.nearest?;
        return failure.map(|(span, why)| Failure { rule, progress, span, why, part });
    }
    let whole = rules[rule].header.span;
    let is_active = context.program.active().any(|(active, _)| active == rule);
    let why = if is_active { "" } else { "it matches, but it is disabled" };
    let (span, why) = closed_import(context, whole.file, rules.sources.len()).unwrap_or((whole, why.into()));
    Some(Failure { rule, progress: MATCHED, span, why, part: None })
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

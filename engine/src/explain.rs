//! Why a rule did not fire. Nothing here runs unless one is being explained.
//!
//! A root is tried when another rule is about to rewrite it, and otherwise when the stage of the
//! explained rule is over. The instances of a `for` are tried together, and the nearest speaks for all.

use dsl::{Callee, Name, NodeKind, Rule, RuleId, RuleKind, RuleSet, Span, StageId};

use crate::equalities::Appraiser;
use crate::index::same_head;
use crate::ir::{Module, Value};
use crate::matcher::{Matcher, Nearest, closed_name};
use crate::outcome::Miss;
use crate::program::{Closed, Context};
use crate::rewriter::Rewriter;

/// The progress of a match that held in full.
pub(crate) const MATCHED: u32 = u32::MAX;
/// That of a match in the input, and of a call with a name like the rule's. Each is kept only if
/// nothing better turns up.
const MATCHED_INPUT: u32 = MATCHED - 1;
const SIMILAR_CALLEE: u32 = 0;

/// How many kinds of miss are kept for each rule.
const MAX_KINDS: usize = 100;

/// When the whole module is looked at. It has been exported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Start,
    After(StageId),
    End,
}

pub(crate) struct Failure {
    pub(crate) rule: RuleId,
    pub(crate) progress: u32,
    pub(crate) span: Span,
    pub(crate) why: String,
    /// The value that failed to match the part of the rule at `span`.
    pub(crate) part: Option<Value>,
}

/// An instruction, a block, or an edge by its number in the block.
type Root = (Value, Option<usize>);

/// Adds a miss, or counts it if there is one of its kind.
pub(crate) fn record(rewriter: &mut Rewriter<'_>, root: Value, failure: Failure) {
    let (rules, Failure { rule, progress, span, why, part }) = (rewriter.program.rules, failure);
    let misses = &mut rewriter.outcome.misses;
    let own: Vec<_> = (0..misses.len()).filter(|&it| is_same_item(rules, misses[it].rule, rule)).collect();
    if let Some(&known) = own.iter().find(|&&it| misses[it].span == span && misses[it].why == why) {
        misses[known].count += 1;
        return;
    }
    match own.iter().copied().min_by_key(|&it| misses[it].progress).filter(|_| own.len() >= MAX_KINDS) {
        Some(farthest) if misses[farthest].progress >= progress => return,
        Some(farthest) => drop(misses.remove(farthest)),
        None => {}
    }
    let module = &*rewriter.module;
    let part =
        part.filter(|&part| part != root && module.is_instruction(part) && module.origin(part).is_none());
    let (place, part) = (rewriter.place(root), part.map(|part| rewriter.place(part).text));
    rewriter.outcome.misses.push(Miss { rule, place, part, count: 1, span, why, progress });
}

/// Notes how near the rules being explained come where `winner` is about to fire.
pub(crate) fn note_winner(rewriter: &mut Rewriter<'_>, winner: RuleId, root: Value, edge: Option<usize>) {
    let rules = rewriter.program.rules;
    for item in items(rewriter) {
        let (loser, won) = (&rules[item[0]], &rules[winner]);
        if is_same_item(rules, item[0], winner) || loser.header.stage < won.header.stage {
            continue;
        }
        let context = rewriter.context();
        let Some(mut failure) = nearest(context, item, rewriter.function, (root, edge)) else { continue };
        if failure.progress < MATCHED {
            failure.why += &format!("; then rule `{}` rewrote it", won.name());
        } else if failure.why.is_empty() {
            let reason = match () {
                _ if loser.header.stage != won.header.stage => "its stage runs earlier",
                _ if matches!(loser.kind, RuleKind::Equality { .. }) => {
                    "directed rules run before equalities"
                }
                _ if won.specificity > rules[failure.rule].specificity => "it is more specific",
                _ => "it is as specific, and comes first",
            };
            failure.why = format!("it matches, but rule `{}` won: {reason}", won.name());
        }
        record(rewriter, root, failure);
    }
}

/// Tries the explained rules that have something to say at this moment on the whole module.
pub(crate) fn survey(rewriter: &mut Rewriter<'_>, moment: Moment) {
    let rules = rewriter.program.rules;
    for item in items(rewriter) {
        let is_own = |miss: &Miss| is_same_item(rules, miss.rule, item[0]);
        let has = |misses: &[Miss], least| misses.iter().any(|miss| is_own(miss) && miss.progress >= least);
        let turn = rules[item[0]].header.stage.map_or(Moment::End, Moment::After);
        let is_wanted = match moment {
            Moment::End => turn == moment || !has(&rewriter.outcome.misses, MATCHED),
            _ => turn == moment || moment == Moment::Start,
        };
        for function in rewriter.module.definitions().filter(|_| is_wanted).collect::<Vec<_>>() {
            rewriter.function = function;
            survey_function(rewriter, item, moment, turn);
        }
        if moment == Moment::End {
            let outcome = &mut rewriter.outcome;
            let fired = item.iter().any(|rule| outcome.fired[rule.index()] > 0);
            for weak in [MATCHED_INPUT, SIMILAR_CALLEE] {
                if fired || has(&outcome.misses, weak + 1) {
                    outcome.misses.retain(|miss| !is_own(miss) || miss.progress != weak);
                }
            }
        }
    }
}

fn survey_function(rewriter: &mut Rewriter<'_>, item: &[RuleId], moment: Moment, turn: Moment) {
    let (rules, function, mut appraiser) = (rewriter.program.rules, rewriter.function, None);
    for root in roots(rewriter.module, function) {
        let found = nearest(rewriter.context(), item, function, root);
        let Some(mut failure) = found.or_else(|| {
            item.iter()
                .filter(|_| moment == Moment::Start)
                .find_map(|&it| similar(rewriter.context(), it, root.0))
        }) else {
            continue;
        };
        let (rule, is_open) = (&rules[failure.rule], failure.why.is_empty());
        if moment != turn && !is_open && failure.progress != SIMILAR_CALLEE {
            continue;
        } else if is_open {
            failure.why = match (&rule.kind, rule.header.stage) {
                (_, None) => continue,
                _ if moment == Moment::Start => {
                    failure.progress = MATCHED_INPUT;
                    "it matches the input, but other rules changed or removed this before its turn".into()
                }
                (_, Some(stage)) if moment == Moment::End => {
                    format!("it matches only after its stage, `{}`, is over", rules.stages[stage.index()].name)
                }
                _ if rewriter.is_stopped() => "it matches, but the fuel ran out".into(),
                (RuleKind::Equality { .. }, Some(stage)) => {
                    let appraiser = appraiser.get_or_insert_with(|| Appraiser::new(rewriter, stage));
                    format!("it matches, but {}", appraiser.objection(rewriter, item, root.0))
                }
                (RuleKind::Directed(actions), _) if actions[0].kind == dsl::ActionKind::Inline => {
                    "it matches, but the callee is recursive, can be replaced at link time, or cannot be inlined".into()
                }
                _ if rewriter.module.is_machine() => {
                    "it matches, but would change nothing, or would lose, overwrite or reread a live register".into()
                }
                _ => "it matches, but would only rebuild what is there".into(),
            };
        }
        record(rewriter, root.0, failure);
    }
    // Building the other side of an equality declares its callees.
    if appraiser.is_some() {
        rewriter.remove_functions(false);
    }
}

/// The instances of each explained rule of the module's level.
fn items<'a>(rewriter: &Rewriter<'a>) -> impl Iterator<Item = &'a [RuleId]> + use<'a> {
    let (rules, level) = (rewriter.program.rules, rewriter.module.level);
    let items = rewriter.options.explain.chunk_by(|&a, &b| is_same_item(rules, a, b));
    items.filter(move |item| rules[item[0]].header.level == level)
}

fn is_same_item(rules: &RuleSet, a: RuleId, b: RuleId) -> bool {
    rules[a].header.span == rules[b].header.span
}

fn roots(module: &Module, function: Value) -> Vec<Root> {
    let of_block = |block| {
        let edges = module.edge_numbers(block).map(move |edge| (block, Some(edge)));
        module.children(block).chain([block]).map(|root| (root, None)).chain(edges)
    };
    module.children(function).flat_map(of_block).collect()
}

/// How the nearest instance fails. If it matches, and nothing keeps it from running, `why` is empty.
fn nearest(context: Context<'_>, item: &[RuleId], function: Value, root: Root) -> Option<Failure> {
    let near = item.iter().filter(|&&rule| is_near(context.module, &context.program.rules[rule], root));
    near.filter_map(|&rule| attempt(context, rule, function, root))
        .rev()
        .max_by_key(|failure| failure.progress)
}

/// Whether a root has the opcode of a rule, and for a call its callee.
fn is_near(module: &Module, rule: &Rule, (root, edge): Root) -> bool {
    rule.heads(rule.root).iter().any(|&head| match (&rule[head].kind, module.operation(root)) {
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
    rule.heads(rule.root).into_iter().find_map(|head| {
        let Callee::Named(callee) = &rule[head].operation()?.callee else { return None };
        let Name::Exact(written) = &callee.name else { return None };
        dsl::did_you_mean(written, module.callee_names(found))?;
        let why = format!("nothing has this name; the nearest is `{}`", module.callee_names(found).last()?);
        Some(Failure { rule: id, progress: SIMILAR_CALLEE, span: rule[head].span, why, part: None })
    })
}

fn attempt(context: Context<'_>, rule: RuleId, function: Value, (root, edge): Root) -> Option<Failure> {
    let (rules, mut matcher) = (context.program.rules, Matcher::new(context, rule, function, root));
    (matcher.bindings.edge, matcher.nearest) = (edge, Some(Nearest::default()));
    if !matcher.matches() {
        let Nearest { progress, failure, part } = matcher.nearest?;
        return failure.map(|(span, why)| Failure { rule, progress, span, why, part });
    }
    let whole = rules[rule].header.span;
    let is_active = context.program.active().any(|(active, _)| active == rule);
    let (span, why) = closed_import(context, whole.file, rules.sources.len())
        .unwrap_or((whole, if is_active { "" } else { "it matches, but it is disabled" }.into()));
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

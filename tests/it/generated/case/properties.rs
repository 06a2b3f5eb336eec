//! What holds of a case without running its module. A violation is a message.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gpufix_rewrite::{Builder, Rewriter, Rewritten};

use super::Case;
use super::piece::Claims;
use crate::compared::{Compared, text};

/// A damaged rule may match what it builds.
const FUEL: u64 = 40;

pub(crate) enum Fate {
    /// `check` finds an error in the rules.
    Refused,
    Ran,
}

/// The run succeeds, and a piece that no other can disturb comes out as its family claims.
pub(crate) fn of_right_rules(case: &Case) -> Result<Rewritten, String> {
    let run = without_panic(|| Compared::build(&builder(case))?.rewrite("case.ll", &case.module))?;
    let rewritten = run.map_err(|error| format!("a right rule fails:\n{error}"))?;
    if let [claims] = &case.claims[..] {
        are_met(claims, &rewritten).map_err(|why| format!("{why}\n--- rewritten\n{}", text(&rewritten)))?;
    }
    Ok(rewritten)
}

/// Nothing crashes, and a run that fails names a rule.
pub(crate) fn of_any_rules(case: &Case) -> Result<Fate, String> {
    let Ok(rewriter) = without_panic(|| Compared::build(&builder(case).fuel(FUEL)))? else {
        return Ok(Fate::Refused);
    };
    match without_panic(|| rewriter.rewrite("case.ll", &case.module))? {
        Err(error) if !error.to_string().contains("rule `") => Err(format!("no rule is named:\n{error}")),
        _ => Ok(Fate::Ran),
    }
}

fn builder(case: &Case) -> Builder {
    Rewriter::builder().pattern_text("case.pat", &case.rules)
}

fn are_met(claims: &Claims, rewritten: &Rewritten) -> Result<(), String> {
    if !claims.fired_in(rewritten) {
        return if claims.may_not_fire { Ok(()) } else { Err("the rule does not fire".into()) };
    }
    let output = text(rewritten);
    if let Some(lost) = claims.has.iter().find(|wanted| !output.contains(*wanted)) {
        return Err(format!("the output lacks `{lost}`"));
    }
    match claims.lacks.iter().find(|unwanted| output.contains(*unwanted)) {
        Some(kept) => Err(format!("the output has `{kept}`")),
        None => Ok(()),
    }
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        format!("a panic: {}", message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default())
    })
}

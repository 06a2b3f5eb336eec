//! z3, as a process.

use std::fmt::Write;
use std::io;

use dashu_int::{IBig, UBig};
use easy_smt::{Context, ContextBuilder, Response};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::DEFAULT_LIMIT;
use crate::term::{Head, Sort, Term, parts};

/// A quick try gets this fraction of the limit, or of the default limit if that is more.
const QUICK_SHARE: u32 = 60;
const SEEDS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Quick,
    Full,
}

/// The values of the terms that were watched. A boolean is 0 or 1.
pub(crate) type Model<'t> = FxHashMap<Term<'t>, UBig>;

pub(crate) enum Answer<'t> {
    Never,
    Example(Model<'t>),
    GaveUp,
}

pub(crate) struct Solver {
    /// Started by the first question. Many rules have none.
    z3: Option<Context>,
    limit: u32,
    /// The questions answered with `Never`. Lanes and table rows often ask the same one.
    impossible: FxHashSet<String>,
    /// The questions that z3 gave up on, and the limit that it had.
    too_hard: FxHashSet<(String, u32)>,
}

pub(crate) fn start() -> io::Result<Context> {
    ContextBuilder::new().with_z3_defaults().build()
}

impl Solver {
    pub(crate) fn new(limit: u32) -> Self {
        Solver { z3: None, limit, impossible: FxHashSet::default(), too_hard: FxHashSet::default() }
    }

    fn z3(&mut self) -> io::Result<&mut Context> {
        let z3 = self.z3.take().map_or_else(start, Ok)?;
        Ok(self.z3.insert(z3))
    }

    /// Looks for values that make `formula` true, and reads the `watched` terms there.
    pub(crate) fn find<'t>(
        &mut self,
        formula: Term<'t>,
        watched: &[Term<'t>],
        effort: Effort,
    ) -> io::Result<Answer<'t>> {
        if formula.truth() == Some(false) {
            return Ok(Answer::Never);
        }
        let mut script = Script::default();
        let assertion = format!("(assert {})", script.print(formula));
        let question = script.declarations.concat() + &assertion;
        if self.impossible.contains(&question) {
            return Ok(Answer::Never);
        }
        if self.is_never_in_arithmetic(formula, effort, self.limit.div_ceil(QUICK_SHARE))? {
            self.impossible.insert(question);
            return Ok(Answer::Never);
        }
        let limit = match effort {
            Effort::Quick => self.limit.min(self.limit.max(DEFAULT_LIMIT) / QUICK_SHARE),
            Effort::Full => self.limit,
        };
        if self.too_hard.contains(&(question.clone(), limit)) {
            return Ok(Answer::GaveUp);
        }
        let bits = watched.iter().map(|&term| if term.sort() == Sort::Bool { term.to_bit() } else { term });
        let joined = bits.reduce(|low, high| high.above(low)).map(|joined| script.print(joined));
        match self.check(&script, &assertion, limit, 0)? {
            Response::Unsat => {
                self.impossible.insert(question);
                Ok(Answer::Never)
            }
            Response::Unknown => {
                self.too_hard.insert((question, limit));
                Ok(Answer::GaveUp)
            }
            Response::Sat => {
                let mut rest = IBig::from(joined.map_or(Ok(UBig::ZERO), |joined| self.evaluate(&joined))?);
                let take = |&term: &Term<'t>| {
                    let value = dsl::literal::wrap(&rest, term.width());
                    rest >>= term.width() as usize;
                    (term, value)
                };
                Ok(Answer::Example(watched.iter().map(take).collect()))
            }
        }
    }

    /// With products, z3 is quick or lost by luck, so more effort means other seeds, not a higher limit.
    fn is_never_in_arithmetic(&mut self, formula: Term<'_>, effort: Effort, limit: u32) -> io::Result<bool> {
        let Some(arithmetic) = crate::arithmetic::translate(formula) else { return Ok(false) };
        let mut script = Script::default();
        let assertion = format!("(assert {})", script.print(arithmetic));
        for seed in if effort == Effort::Quick { 0..1 } else { 1..SEEDS } {
            match self.check(&script, &assertion, limit, seed)? {
                Response::Unknown => {}
                response => return Ok(response == Response::Unsat),
            }
        }
        Ok(false)
    }

    fn check(&mut self, script: &Script, assertion: &str, limit: u32, seed: u32) -> io::Result<Response> {
        self.command("(reset)")?;
        self.command(&format!("(set-option :smt.random_seed {seed})"))?;
        // After a `push` z3 goes straight to its core solver. Bit-vectors need the simplifications
        // that it skips; on integers its other methods would go by the clock.
        if script.has_integers {
            self.command("(push)")?;
        }
        script.declarations.iter().try_for_each(|declaration| self.command(declaration))?;
        self.command(assertion)?;
        self.command(&format!("(set-option :rlimit {limit})"))?;
        let response = self.z3()?.check()?;
        self.command("(set-option :rlimit 0)")?;
        Ok(response)
    }

    fn ask(&mut self, text: &str) -> io::Result<String> {
        let z3 = self.z3()?;
        z3.raw_send(z3.atom(text))?;
        let reply = z3.raw_recv()?;
        Ok(z3.display(reply).to_string())
    }

    fn command(&mut self, text: &str) -> io::Result<()> {
        let reply = self.ask(text)?;
        if reply == "success" { Ok(()) } else { Err(io::Error::other(reply)) }
    }

    fn evaluate(&mut self, term: &str) -> io::Result<UBig> {
        let reply = self.ask(&format!("(eval {term} :completion true)"))?;
        let value = match reply.split_at_checked(2) {
            Some(("#b", digits)) => UBig::from_str_radix(digits, 2).ok(),
            Some(("#x", digits)) => UBig::from_str_radix(digits, 16).ok(),
            _ => None,
        };
        value.ok_or_else(|| io::Error::other(reply))
    }
}

/// Terms as SMT-LIB text. Names are numbers given in order of use, so no text of a user's reaches
/// z3, and questions that differ only in their variables read the same.
#[derive(Default)]
struct Script {
    declarations: Vec<String>,
    has_integers: bool,
    symbols: FxHashMap<(Head, String), String>,
}

impl Script {
    fn print(&mut self, root: Term<'_>) -> String {
        let (mut text, mut open) = (String::new(), 0);
        let mut names: FxHashMap<Term<'_>, String> = FxHashMap::default();
        for term in parts(&[root]) {
            self.has_integers |= term.sort() == Sort::Int;
            let mut name = match term.head() {
                Head::Constant(value) if term.sort() == Sort::Bool => (!value.is_zero()).to_string(),
                Head::Constant(value) if term.sort() == Sort::Int => value.to_string(),
                Head::Constant(value) => format!("(_ bv{value} {})", term.width()),
                Head::Function(name) => name.to_string(),
                Head::Variable(_) | Head::Uninterpreted(_) => self.declare(term),
            };
            let arguments: Vec<&str> = term.arguments().iter().map(|it| &*names[it]).collect();
            if !arguments.is_empty() {
                // Writing to a string cannot fail.
                let _ = write!(text, "(let ((t{open} ({name} {}))) ", arguments.join(" "));
                name = format!("t{open}");
                open += 1;
            }
            names.insert(term, name);
        }
        text + &names[&root] + &")".repeat(open)
    }

    fn declare(&mut self, term: Term<'_>) -> String {
        let parameters: Vec<_> = term.arguments().iter().map(|it| it.sort().to_string()).collect();
        let signature = format!("({}) {}", parameters.join(" "), term.sort());
        let symbol = self.symbols.entry((term.head(), signature)).or_insert_with_key(|(_, signature)| {
            let name = format!("v{}", self.declarations.len());
            self.declarations.push(format!("(declare-fun {name} {signature})"));
            name
        });
        symbol.clone()
    }
}

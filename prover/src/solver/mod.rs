//! z3, as a process.

mod conjunction;
mod floats;
mod number;
mod script;

use std::io;
use std::ops::Range;

use dashu_int::{IBig, UBig};
use easy_smt::{Context, ContextBuilder, Response};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use conjunction::simplified;
use script::Script;

use crate::DEFAULT_LIMIT;
use crate::term::{Sort, Term, parts};

/// A quick try gets this fraction of the limit, or of the default limit if that is more.
const QUICK_SHARE: u32 = 60;
const SEEDS: u32 = 4;
const LAZY_LIMIT: u32 = 50_000;
/// One rule gets this multiple of the limit, or of the default limit if that is more.
const LIMITS_PER_RULE: u64 = 5;
/// About what it costs to write a question and have it read, which z3 does not count.
const STEPS_TO_ASK: u64 = 50_000;

/// How z3 goes about a question.
#[derive(Clone, Copy)]
enum Method {
    /// z3's own choice for bit-vectors rewrites more, and can take a hundred times as long over a shift.
    BitByBit,
    /// For memory and other unknown functions. It starts soonest, but can get lost.
    Lazy,
    /// Whatever z3 thinks best.
    Any,
    /// Its core solver alone, because its other methods for integers go by the clock.
    Integers { seed: u32 },
}

impl Method {
    fn command(self) -> &'static str {
        match self {
            Method::BitByBit => "(check-sat-using (then simplify propagate-values solve-eqs bit-blast sat))",
            Method::Lazy => "(check-sat-using (then simplify propagate-values solve-eqs smt))",
            Method::Any => "(check-sat-using default)",
            Method::Integers { .. } => "(check-sat)",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
    /// z3's steps since [`Self::start_rule`].
    spent: u64,
    /// The questions answered with `Never`. Lanes and table rows often ask the same one.
    impossible: FxHashSet<String>,
    /// The questions that z3 gave up on, and how hard it tried.
    too_hard: FxHashSet<(String, Effort)>,
}

pub(crate) fn start() -> io::Result<Context> {
    ContextBuilder::new().with_z3_defaults().build()
}

impl Solver {
    pub(crate) fn new(limit: u32) -> Self {
        Solver { z3: None, limit, spent: 0, impossible: FxHashSet::default(), too_hard: FxHashSet::default() }
    }

    pub(crate) fn start_rule(&mut self) {
        self.spent = 0;
    }

    pub(crate) fn is_rule_over_budget(&self) -> bool {
        self.spent > LIMITS_PER_RULE * u64::from(self.limit.max(DEFAULT_LIMIT))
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
        let formula = simplified(formula);
        if formula.truth() == Some(false) {
            return Ok(Answer::Never);
        }
        let [core, rest] = conjunction::split(formula);
        if rest.truth() == Some(true) {
            return self.solve(core, watched, effort);
        }
        let variables: Vec<_> = parts(&[core]).into_iter().filter(|it| it.is_variable()).collect();
        let model = match self.solve(core, &variables, effort)? {
            Answer::Example(model) => model,
            Answer::GaveUp if !matches!(self.solve(rest, &[], effort)?, Answer::Never) => {
                return Ok(Answer::GaveUp);
            }
            _ => return Ok(Answer::Never),
        };
        let pinned =
            variables.iter().fold(formula, |all, it| all & it.equals(it.with_value(model[it].clone())));
        match self.solve(pinned, watched, effort)? {
            example @ Answer::Example(_) => Ok(example),
            _ => self.solve(formula, watched, effort),
        }
    }

    fn solve<'t>(
        &mut self,
        formula: Term<'t>,
        watched: &[Term<'t>],
        effort: Effort,
    ) -> io::Result<Answer<'t>> {
        let question = Script::question(formula);
        if self.impossible.contains(&question) {
            return Ok(Answer::Never);
        }
        if self.too_hard.contains(&(question.clone(), effort)) {
            return Ok(Answer::GaveUp);
        }
        // Integers take far longer than a quick try with bits, and far less than a full one.
        if effort == Effort::Full && self.is_never_in_arithmetic(formula, 1..SEEDS)? {
            self.impossible.insert(question);
            return Ok(Answer::Never);
        }
        let limit = match effort {
            Effort::Quick => self.limit.min(self.limit.max(DEFAULT_LIMIT) / QUICK_SHARE),
            Effort::Full => self.limit,
        };
        let mut script = Script::default();
        let assertion = script.print(floats::translate(formula));
        let bits = watched.iter().map(|&term| if term.sort() == Sort::Bool { term.to_bit() } else { term });
        let joined = bits.reduce(|low, high| high.above(low)).map(|it| script.print(floats::translate(it)));
        let method = if script.has_functions { Method::Any } else { Method::BitByBit };
        let mut response = Response::Unknown;
        if script.has_functions {
            response = self.check(&script, &assertion, Method::Lazy, limit.min(LAZY_LIMIT))?;
        }
        if response == Response::Unknown {
            response = self.check(&script, &assertion, method, limit)?;
        }
        match response {
            Response::Unsat => {
                self.impossible.insert(question);
                Ok(Answer::Never)
            }
            Response::Unknown if effort == Effort::Quick && self.is_never_in_arithmetic(formula, 0..1)? => {
                self.impossible.insert(question);
                Ok(Answer::Never)
            }
            Response::Unknown => {
                self.too_hard.insert((question, effort));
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
    pub(crate) fn is_never_in_arithmetic(
        &mut self,
        formula: Term<'_>,
        seeds: Range<u32>,
    ) -> io::Result<bool> {
        let Some(arithmetic) = crate::arithmetic::translate(formula) else { return Ok(false) };
        let mut script = Script::default();
        let (assertion, limit) = (script.print(arithmetic), self.limit.div_ceil(QUICK_SHARE));
        for seed in seeds {
            match self.check(&script, &assertion, Method::Integers { seed }, limit)? {
                Response::Unknown => {}
                response => return Ok(response == Response::Unsat),
            }
        }
        Ok(false)
    }

    /// The question stays open until the next one, so that its model can be read.
    fn check(
        &mut self,
        script: &Script,
        assertion: &str,
        method: Method,
        limit: u32,
    ) -> io::Result<Response> {
        if self.z3.is_some() {
            self.command("(pop)")?;
        }
        // A reset costs more than most questions.
        if let Method::Integers { seed } = method {
            self.command("(reset)")?;
            self.command(&format!("(set-option :smt.random_seed {seed})"))?;
        }
        self.command("(push)")?;
        script.declarations.iter().try_for_each(|declaration| self.command(declaration))?;
        self.command(&format!("(assert {assertion})"))?;
        let before = self.steps()?;
        self.command(&format!("(set-option :rlimit {limit})"))?;
        let response = match &*self.ask(method.command())? {
            "sat" => Response::Sat,
            "unsat" => Response::Unsat,
            "unknown" => Response::Unknown,
            reply if reply.contains("max. resource limit exceeded") || reply.contains("canceled") => {
                Response::Unknown
            }
            reply => return Err(io::Error::other(reply)),
        };
        self.command("(set-option :rlimit 0)")?;
        self.spent += u64::from(self.steps()?.wrapping_sub(before)) + STEPS_TO_ASK;
        Ok(response)
    }

    /// z3's count of its steps. Some versions keep 32 bits of it.
    fn steps(&mut self) -> io::Result<u32> {
        let reply = self.ask("(get-info :rlimit)")?;
        let count = reply.trim_matches(|it: char| !it.is_ascii_digit()).parse::<u64>();
        count.map(|count| count as u32).map_err(|_| io::Error::other(reply))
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

//! The answers of `with`, `without`, `count` and `call to fn with`, kept from one root to the next.
//!
//! Edits note the instructions that they touch. An answer that is asked for again looks at those alone.

use std::cell::RefCell;

use dsl::{Datum, NodeId, RuleId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Module, Value};

/// A pattern, with all that the match around it has bound of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Question {
    pub(crate) rule: RuleId,
    pub(crate) pattern: NodeId,
    pub(crate) values: Vec<Option<SmallVec<[Value; 4]>>>,
    pub(crate) variables: Vec<Option<Datum>>,
}

#[derive(Default)]
pub(crate) struct Answer {
    /// How often the pattern matches at each instruction or block where it does.
    matches: FxHashMap<Value, usize>,
    pub(crate) total: usize,
    /// How many places were tried to make it.
    pub(crate) cost: usize,
    /// How many of the function's touched values it accounts for.
    seen: usize,
}

impl Answer {
    pub(crate) fn set(&mut self, at: Value, count: usize) {
        let before = if count == 0 { self.matches.remove(&at) } else { self.matches.insert(at, count) };
        self.total = self.total + count - before.unwrap_or(0);
    }
}

/// An answer, and the values at which it may be out of date.
pub(crate) struct Kept {
    pub(crate) answer: Answer,
    pub(crate) touched: Vec<Value>,
}

#[derive(Default)]
struct OfFunction {
    answers: FxHashMap<Question, Answer>,
    touched: Vec<Value>,
    /// Whether any answer depends on the operands of an instruction.
    sees_operands: bool,
    /// Whether an answer for a caller depends on one here.
    is_watched: bool,
}

#[derive(Default)]
pub(crate) struct Answers(RefCell<FxHashMap<Value, OfFunction>>);

impl Answers {
    /// `None` if there is no answer, or if a new one costs less than bringing it up to date.
    pub(crate) fn take(&self, function: Value, question: &Question) -> Option<Kept> {
        let mut functions = self.0.borrow_mut();
        let kept = functions.get_mut(&function)?;
        let answer = kept.answers.remove(question)?;
        let touched = &kept.touched[answer.seen..];
        (touched.len() <= answer.cost).then(|| Kept { touched: touched.into(), answer })
    }

    pub(crate) fn keep(&self, function: Value, question: Question, answer: Answer, sees_operands: bool) {
        let mut functions = self.0.borrow_mut();
        let kept = functions.entry(function).or_default();
        kept.sees_operands |= sees_operands;
        kept.answers.insert(question, Answer { seen: kept.touched.len(), ..answer });
    }

    /// From now on, a change of the function touches its calls.
    pub(crate) fn watch(&self, function: Value) {
        let mut functions = self.0.borrow_mut();
        let kept = functions.entry(function).or_default();
        (kept.is_watched, kept.sees_operands) = (true, true);
    }

    pub(crate) fn sees_operands(&self, function: Value) -> bool {
        self.0.borrow().get(&function).is_some_and(|kept| kept.sees_operands)
    }

    /// Notes that an instruction or a block is new, has changed or is gone.
    pub(crate) fn touch(&self, module: &Module, value: Value) {
        let mut functions = self.0.borrow_mut();
        let mut stack: SmallVec<[Value; 1]> = [value].into();
        while let Some(value) = stack.pop() {
            let function = module.home(value).unwrap_or(value);
            let Some(kept) = functions.get_mut(&function) else { continue };
            kept.touched.push(value);
            if std::mem::take(&mut kept.is_watched) {
                stack.extend(module.calls_of(function));
            }
        }
    }

    /// For a function whose whole body is new.
    pub(crate) fn forget(&self, module: &Module, function: Value) {
        self.touch(module, function);
        self.0.borrow_mut().remove(&function);
    }
}

#[cfg(test)]
mod tests {
    use dsl::Op;

    use super::*;
    use crate::ir::sketch::Sketch;

    #[test]
    fn an_answer_is_kept_while_mending_it_is_cheaper_than_asking_again() {
        let (mut sketch, answers) = (Sketch::new(&[&[]]), Answers::default());
        let sum = sketch.add(0, Op::Add, &[sketch.x, sketch.x]);
        let question =
            Question { rule: RuleId::new(0), pattern: NodeId::new(0), values: vec![], variables: vec![] };
        let touched_after = |edits| {
            answers.keep(sketch.function, question.clone(), Answer { cost: 2, ..Answer::default() }, false);
            (0..edits).for_each(|_| answers.touch(&sketch.module, sum));
            answers.take(sketch.function, &question).map(|kept| kept.touched)
        };
        assert_eq!([1, 0, 3].map(touched_after), [Some(vec![sum]), Some(vec![]), None]);
    }

    #[test]
    fn a_place_counts_once_however_often_it_is_set() {
        let mut answer = Answer::default();
        for (place, count) in [(0, 2), (1, 1), (0, 3), (1, 0)] {
            answer.set(Value::new(place), count);
        }
        assert_eq!(answer.total, 3);
    }
}

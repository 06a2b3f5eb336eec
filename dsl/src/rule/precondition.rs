//! What must be true of a root for a rule to match it, in a form that is quicker to decide than the match.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::annotation::Annotation;
use crate::expr::Expr;
use crate::id;
use crate::property::Property;
use crate::store::{Offsets, Store, encode};

id! {
    /// A precondition of a rule set.
    #[derive(Serialize, Deserialize)]
    pub struct PreconditionId
}

/// A necessary condition, never a sufficient one. A part that cannot be decided yet may be taken as true.
///
/// That of `add(mul(..), %b: T) where has_wide && bits(T) > 64 && users(%b) == 1` is
///
/// ```text
/// All[Operation(Root, add), Operation(Operand(0), mul), Type(Operand(1), All[Fact(has_wide), Test(bits(T) > 64)])]
/// ```
///
/// Equal parts have one id in all rules, so a question that many guards ask of a type is answered once for it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Precondition {
    All(Vec<PreconditionId>),
    Any(Vec<PreconditionId>),
    /// Only of a `Fact` or a `Test`.
    Not(PreconditionId),
    /// An expression that has one value in the whole module.
    Fact(Expr),
    /// The subject's type passes something that is made of `Test`s and `Fact`s.
    Type(Subject, PreconditionId),
    /// The type fits `pattern`, and then `test` holds. [`Precondition::TESTED`] is the type itself.
    Test {
        pattern: Expr,
        test: Expr,
    },
    /// The subject has this opcode, callee and flags.
    Operation(Subject, Box<Operation>),
    /// The same, and it is a constant.
    Constant(Subject, Box<Operation>),
    /// The root is a symbol with this attribute.
    Annotation(Box<Annotation>),
    /// The subject is a number.
    Number(Subject),
}

impl Precondition {
    pub const TESTED: super::VarId = super::VarId::new(0);
}

/// What a part of a precondition is about. Those that are known sooner come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Subject {
    Root,
    /// A property of the root. Only `type` is a type, but a `Test` can compare the others.
    Property(Property),
    /// The first two operands of a commutative operation can be either.
    Operand(usize),
    /// One that follows a `..`, and so can be any operand. The number only tells such subjects apart.
    AnyOperand(usize),
}

/// The preconditions of a rule set. The stored ones come first, and each is read at its first use.
#[derive(Default)]
pub struct Preconditions {
    all: Vec<OnceLock<Box<Precondition>>>,
    stored: Option<(Arc<Store>, Offsets<'static>)>,
    ids: FxHashMap<Vec<u8>, PreconditionId>,
}

impl Preconditions {
    pub(crate) fn stored(store: Arc<Store>, offsets: Offsets<'static>) -> Self {
        // With room for those of a small file.
        let mut all = Vec::with_capacity(offsets.len() + 64);
        all.resize_with(offsets.len(), OnceLock::new);
        Preconditions { all, stored: Some((store, offsets)), ids: FxHashMap::default() }
    }

    pub(crate) fn intern(&mut self, precondition: Precondition) -> PreconditionId {
        *self.ids.entry(encode(&precondition)).or_insert_with(|| {
            self.all.push(Box::new(precondition).into());
            PreconditionId::new(self.all.len() - 1)
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Precondition> {
        (0..self.all.len()).map(|index| &self[PreconditionId::new(index)])
    }
}

impl std::ops::Index<PreconditionId> for Preconditions {
    type Output = Precondition;

    #[inline]
    fn index(&self, id: PreconditionId) -> &Precondition {
        self.all[id.index()].get_or_init(|| {
            let (store, offsets) = self.stored.as_ref().expect("only a stored precondition is unread");
            store.read(offsets.get(id.index()))
        })
    }
}

/// They follow from the rules, and their numbers depend on what else was stored.
impl std::fmt::Debug for Preconditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Preconditions").finish_non_exhaustive()
    }
}

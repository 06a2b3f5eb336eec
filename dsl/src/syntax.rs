//! The items of a pattern file as the elaborator reads them: with precedence applied, and without the
//! layout that the lossless tree keeps. They borrow the file's text.

use std::borrow::Cow;

use crate::expr::{Operator, Shape};
use crate::source::Span;
use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'s> {
    pub(crate) text: &'s str,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct Item<'s> {
    pub(crate) kind: ItemKind<'s>,
    pub(crate) name: Option<Word<'s>>,
    /// The `once` of `rule NAME once:`.
    pub(crate) once: Option<Span>,
    pub(crate) loops: Vec<Loop<'s>>,
    pub(crate) scope: Option<Scope<'s>>,
    pub(crate) guard: Option<Syntax<'s>>,
    pub(crate) assume: Option<String>,
    /// The comment right above.
    pub(crate) reason: String,
    pub(crate) line: usize,
    pub(crate) text: &'s str,
    pub(crate) span: Span,
}

impl Item<'_> {
    /// The others only say something to other items.
    pub(crate) fn is_elaborated(&self) -> bool {
        !matches!(
            self.kind,
            ItemKind::Fact { .. } | ItemKind::Stage | ItemKind::Level | ItemKind::Def { source: false, .. }
        )
    }
}

#[derive(Debug)]
pub(crate) enum ItemKind<'s> {
    Fact {
        sort: Option<Word<'s>>,
        default: Syntax<'s>,
    },
    Stage,
    Level,
    Import {
        path: String,
        span: Span,
    },
    Link {
        path: String,
        span: Span,
    },
    /// The names of metadata, with their `!`.
    Kernels(Vec<Word<'s>>),
    Convention(Word<'s>),
    /// A `def`, or with `source` an `op`.
    Def {
        parameters: Option<Vec<Syntax<'s>>>,
        body: Syntax<'s>,
        source: bool,
    },
    Effects {
        callee: Syntax<'s>,
        effects: Vec<Syntax<'s>>,
    },
    Model {
        call: Syntax<'s>,
        meaning: Syntax<'s>,
    },
    Cost {
        pattern: Syntax<'s>,
        price: Syntax<'s>,
    },
    Illegal {
        pattern: Syntax<'s>,
        why: String,
        fatal: bool,
    },
    Directed {
        pattern: Syntax<'s>,
        actions: Vec<Syntax<'s>>,
    },
    Equality([Syntax<'s>; 2]),
}

/// `for T in LIST` or `for (a, b) in TABLE`. In a comprehension, a name may have a `%`.
#[derive(Debug)]
pub(crate) struct Loop<'s> {
    pub(crate) names: Vec<Word<'s>>,
    pub(crate) rows: Syntax<'s>,
}

#[derive(Debug)]
pub(crate) struct Scope<'s> {
    /// Whether it starts with `in`. One that does not says what a `fn` root contains.
    pub(crate) is_introduced: bool,
    pub(crate) kernel: bool,
    /// `fn[…]`, if it has brackets.
    pub(crate) function: Option<Syntax<'s>>,
    pub(crate) contains: Vec<(Syntax<'s>, bool)>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct Syntax<'s> {
    pub(crate) form: Form<'s>,
    pub(crate) span: Span,
    pub(crate) depth: usize,
}

type Child<'s> = Box<Syntax<'s>>;

#[derive(Debug)]
pub(crate) enum Form<'s> {
    /// `%x` or `^b`, with its sigil.
    Value(&'s str),
    /// `$exec`, with its sigil.
    Register(&'s str),
    Word(&'s str),
    /// A word with `{…}` in it.
    Template(Vec<Part<'s>>),
    /// `{x}` alone.
    Computed(Child<'s>),
    Callee(Vec<Part<'s>>),
    Number(&'s str),
    String(String),
    /// `..`, `..%rest` or `..(LIST)`.
    Rest(Option<Child<'s>>),
    List(Vec<Syntax<'s>>),
    /// `(X for k in LIST)`.
    Comprehension(Child<'s>, Box<Loop<'s>>),
    /// `(A; B)`, or `(A;)`.
    Sequence(Vec<Syntax<'s>>),
    /// `%d[align = A]`.
    Attributed(Word<'s>, Vec<Attribute<'s>>),
    /// `!name` or `!name = R`, as an attribute that has no key. The word has its `!`.
    Metadata(Word<'s>, Option<Child<'s>>),
    /// `"key" = VALUE`, as an attribute that has no key. A bare `"key"` is a string.
    StringAttribute(String, Child<'s>),
    Shape(Shape, Vec<Syntax<'s>>),
    Apply(Box<Apply<'s>>),
    Typed(Child<'s>, Child<'s>),
    Named(Word<'s>, Child<'s>),
    Either(Vec<Syntax<'s>>),
    CallTo(Child<'s>),
    Exit(Option<Child<'s>>),
    Not(Child<'s>),
    Negate(Child<'s>),
    And(Vec<Syntax<'s>>),
    Or(Vec<Syntax<'s>>),
    Binary(Operator, Child<'s>, Child<'s>),
}

#[derive(Debug)]
pub(crate) enum Part<'s> {
    Text(Cow<'s, str>),
    Computed(Syntax<'s>),
}

/// `head[attributes](arguments) to successors`.
#[derive(Debug)]
pub(crate) struct Apply<'s> {
    /// `callbr` or `invoke`, where one stands before the call.
    pub(crate) opcode: Option<Word<'s>>,
    pub(crate) head: Syntax<'s>,
    pub(crate) attributes: Vec<Attribute<'s>>,
    /// The text and constraints of `asm`.
    pub(crate) template: Option<Vec<Syntax<'s>>>,
    pub(crate) arguments: Option<Vec<Syntax<'s>>>,
    pub(crate) successors: Vec<Syntax<'s>>,
}

#[derive(Debug)]
pub(crate) struct Attribute<'s> {
    pub(crate) key: Option<Word<'s>>,
    pub(crate) value: Syntax<'s>,
}

impl<'s> Apply<'s> {
    pub(crate) fn new(head: Syntax<'s>, arguments: Option<Vec<Syntax<'s>>>) -> Self {
        Apply {
            opcode: None,
            head,
            attributes: Vec::new(),
            template: None,
            arguments,
            successors: Vec::new(),
        }
    }
}

impl<'s> Syntax<'s> {
    pub(crate) fn new(form: Form<'s>, span: Span) -> Self {
        fn deepest<'a, 's: 'a>(children: impl IntoIterator<Item = &'a Syntax<'s>>) -> usize {
            children.into_iter().map(|child| child.depth + 1).max().unwrap_or(0)
        }
        let depth = match &form {
            Form::Value(_) | Form::Register(_) | Form::Word(_) | Form::Number(_) | Form::String(_) => 0,
            Form::Rest(child) | Form::Exit(child) | Form::Metadata(_, child) => deepest(child.as_deref()),
            Form::StringAttribute(_, child) => child.depth + 1,
            Form::Comprehension(element, each) => deepest([&**element, &each.rows]),
            Form::Sequence(steps) => deepest(steps),
            Form::Attributed(_, attributes) => deepest(attributes.iter().map(|attribute| &attribute.value)),
            Form::Computed(child) | Form::Named(_, child) | Form::CallTo(child) => child.depth + 1,
            Form::Not(child) | Form::Negate(child) => child.depth + 1,
            Form::Typed(value, ty) => {
                value.depth.max(ty.depth) + usize::from(matches!(value.form, Form::Typed(..)))
            }
            Form::Binary(_, left, right) => deepest([&**left, right]),
            Form::List(all) | Form::Shape(_, all) | Form::Either(all) | Form::And(all) | Form::Or(all) => {
                deepest(all)
            }
            Form::Template(parts) | Form::Callee(parts) => {
                deepest(parts.iter().filter_map(|part| match part {
                    Part::Computed(child) => Some(child),
                    Part::Text(_) => None,
                }))
            }
            Form::Apply(apply) => {
                let attributes = apply.attributes.iter().map(|attribute| &attribute.value);
                deepest(
                    apply
                        .arguments
                        .iter()
                        .chain(&apply.template)
                        .flatten()
                        .chain(attributes)
                        .chain([&apply.head]),
                )
            }
        };
        Syntax { form, span, depth }
    }

    /// Whether this can only be meant as a type.
    pub(crate) fn is_type(&self) -> bool {
        match &self.form {
            Form::Word(word) => {
                Type::named(word).is_some() || word.len() == 1 && word.starts_with(char::is_uppercase)
            }
            Form::Either(choices) => choices.iter().all(Syntax::is_type),
            form => matches!(form, Form::Shape(..)),
        }
    }

    pub(crate) fn word(&self) -> Option<&'s str> {
        if let Form::Word(word) = self.form { Some(word) } else { None }
    }
}

//! `effects` items: what a declared function does.

use super::expression::Position;
use super::names::Closure;
use super::{Elaborated, Elaborator};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::name::Glob;
use crate::rule::{Effects, EffectsDeclaration};
use crate::source::Span;
use crate::syntax::{Form, Syntax};

pub(crate) const EFFECTS: [&str; 4] = ["pure", "allocates", "writes", "aliases"];

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn effects(
        &mut self,
        callees: Closure<'a, 's>,
        written: &'a [Syntax<'s>],
        span: Span,
    ) -> Elaborated<Vec<EffectsDeclaration>> {
        let mut effects = Effects::default();
        for syntax in written {
            let (at, _) = self.resolve(callees.with(syntax));
            let (word, arguments) = match at.form() {
                Form::Apply(apply) => (apply.head.word(), apply.arguments.as_deref().unwrap_or_default()),
                _ => (at.syntax.word(), &[][..]),
            };
            let position = |argument: &'a Syntax<'s>| {
                let position = self
                    .expect(at.with(argument), Position::Value, Sort::Int)?
                    .constant()
                    .and_then(Datum::to);
                position.ok_or_else(|| {
                    Diagnostic::error(argument.span, "expected the position of an argument, from 0")
                })
            };
            match (word, &arguments.iter().map(position).collect::<Elaborated<Vec<u32>>>()?[..]) {
                (Some("pure"), []) => {}
                (Some("allocates"), []) => effects.allocates = true,
                (Some("writes"), positions @ [_, ..]) => effects.writes.extend(positions),
                (Some("aliases"), &[position]) => effects.aliases = Some(position),
                _ => {
                    let error = Diagnostic::error(at.span(), "unknown effect")
                        .help("the effects are `pure`, `allocates`, `writes(N)` and `aliases(N)`");
                    return Err(error.suggest(
                        word.unwrap_or_default(),
                        EFFECTS.iter().filter(|known| Some(**known) != word),
                    ));
                }
            }
        }
        let names = if let Form::Either(names) = callees.form() {
            names
        } else {
            std::slice::from_ref(callees.syntax)
        };
        let declaration = |name: &'a Syntax<'s>| match self.resolve(callees.with(name)).0 {
            at if let Form::Callee(parts) = at.form() => {
                let callee = Glob::new(&self.name(parts, at)?.outline());
                self.check_needed().map(|()| EffectsDeclaration { callee, effects: effects.clone(), span })
            }
            at => Err(Diagnostic::error(at.span(), "expected the name of a function, such as `@malloc`")),
        };
        names.iter().map(declaration).collect()
    }
}

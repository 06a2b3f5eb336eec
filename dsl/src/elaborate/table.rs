//! The rows of a `for`.

use super::mistakes::declared_twice;
use super::names::{Binding, Closure, Frame, Meaning, Usage};
use super::{Elaborated, Elaborator};
use crate::diagnostic::Diagnostic;
use crate::syntax::{Form, Item, ItemKind, Loop, Word};

/// The instances of one item. Nested `for`s multiply.
const MAX_INSTANCES: usize = 10_000;

type Row<'a, 's> = Vec<Binding<'a, 's>>;

impl<'a, 's> Elaborator<'a, 's> {
    /// The bindings of each instance of an item, with the last `for` changing fastest.
    pub(super) fn rows(&mut self, item: &'a Item<'s>) -> Elaborated<Vec<Row<'a, 's>>> {
        // An `op` is expanded inside some rule, whose values it must not see.
        let shares_with_rule = !matches!(item.kind, ItemKind::Def { .. });
        let mut rows = vec![Vec::new()];
        for Loop { names, rows: table } in &item.loops {
            let mut longer = Vec::new();
            for row in rows {
                let frame =
                    self.add_frame(Frame { file: item.span.file, shares_with_rule, bindings: row.clone() });
                if let Form::Apply(_) = table.form {
                    return Err(not_a_list(Diagnostic::error(
                        table.span,
                        "the rows of a `for` cannot be computed",
                    )));
                }
                for element in self.elements(Closure { syntax: table, frame })? {
                    longer.push(self.extend_row(row.clone(), names, element)?);
                }
                if longer.len() > MAX_INSTANCES {
                    let message = format!("this `for` makes more than {MAX_INSTANCES} rules");
                    return Err(Diagnostic::error(table.span, message));
                }
            }
            if longer.is_empty() {
                return Err(Diagnostic::error(table.span, "this `for` has no rows"));
            }
            rows = longer;
        }
        Ok(rows)
    }

    fn extend_row(
        &mut self,
        mut row: Row<'a, 's>,
        names: &[Word<'s>],
        element: Closure<'a, 's>,
    ) -> Elaborated<Row<'a, 's>> {
        let cells = if names.len() == 1 { vec![element] } else { self.elements(element)? };
        if cells.len() != names.len() {
            let message = format!("the `for` has {} names, but this row has {}", names.len(), cells.len());
            return Err(Diagnostic::error(element.span(), message));
        }
        for (name, cell) in names.iter().zip(cells).filter(|(name, _)| name.text != "_") {
            if let Some(earlier) = row.iter().find(|earlier| earlier.name == name.text) {
                return Err(declared_twice(*name, earlier.span));
            }
            row.push(Binding {
                name: name.text,
                meaning: Meaning::Syntax(cell),
                span: name.span,
                used: false,
            });
        }
        Ok(row)
    }

    /// The elements of a list. Anything else is a list of itself.
    fn elements(&mut self, list: Closure<'a, 's>) -> Elaborated<Vec<Closure<'a, 's>>> {
        let (list, _) = self.resolve(list);
        self.step(list.syntax, |this| match list.form() {
            Form::List(parts) => {
                let mut elements = Vec::new();
                for part in parts {
                    match &part.form {
                        Form::Rest(Some(inner)) => elements.extend(this.elements(list.with(inner))?),
                        _ => elements.push(list.with(part)),
                    }
                }
                Ok(elements)
            }
            Form::Word(name) => match this.declarations.def(name, this.file(list.frame)) {
                Some(def) => {
                    this.note_def(name, def);
                    this.expand(def, Some(&[]), (Usage::Guard, list.span()), |this, body, _| {
                        this.elements(body)
                    })
                }
                // `(half)` is a list of one. A bare word is meant to name a list.
                None if list.span().range().len() > name.len() || !this.expanding.is_empty() => {
                    Ok(vec![list])
                }
                None => Err(not_a_list(Diagnostic::error(list.span(), format!("unknown list `{name}`")))
                    .suggest(name, this.declarations.guard_names(this.file(list.frame)))),
            },
            _ => Ok(vec![list]),
        })
    }
}

fn not_a_list(error: Diagnostic) -> Diagnostic {
    error.help("a list is `(a, b, …)` or the name of a `def`")
}

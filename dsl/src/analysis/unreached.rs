//! The names that the elaborator never came to: in a `def` that nothing uses, in an item that does not parse, and
//! after a rule's first mistake. A rename must not leave them behind, so they are linked by their spelling.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Globals, Links};
use crate::parse::{Kind, Node, Tree};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A parameter, or the name of a `for`.
    Binder,
    /// It has operands, so it is no fact.
    Head,
    Other,
}

struct Name<'s> {
    text: &'s str,
    span: Span,
    role: Role,
}

pub(super) fn link(tree: &Tree<'_>, globals: &Globals<'_>, has_errors: bool, links: &mut Links) {
    let is_local = |&&(name, bound): &&(Span, Span)| {
        let is_global = |kind| globals.find(name, kind) == Some(bound);
        name.file == tree.root().span().file && !is_global(Kind::Def) && !is_global(Kind::Op)
    };
    let locals: FxHashSet<_> =
        globals.notes.links.iter().filter(is_local).flat_map(|it| [it.0, it.1]).collect();
    for item in tree.root().parts() {
        let mut names = Vec::new();
        match item.kind() {
            Kind::Broken => broken_names(item, &mut names),
            Kind::Def => collect_names(item, &mut names),
            Kind::Fact => {}
            _ if has_errors => collect_names(item, &mut names),
            // Such an item was read to its end, but not the column of a table that it makes no use of.
            _ => item
                .parts()
                .filter(|part| part.kind() == Kind::Table)
                .for_each(|it| collect_names(it, &mut names)),
        }
        link_item(&names, globals, &locals, links);
    }
}

fn link_item(names: &[Name<'_>], globals: &Globals<'_>, locals: &FxHashSet<Span>, links: &mut Links) {
    // For each spelling, the item's own name that was passed last, or before that its first.
    let mut own = FxHashMap::default();
    for name in names.iter().filter(|name| name.role == Role::Binder || locals.contains(&name.span)) {
        own.entry(name.text).or_insert(name.span);
    }
    for &Name { text, span, role } in names.iter().filter(|name| name.text != "_") {
        if role == Role::Binder {
            own.insert(text, span);
            links.insert((span, span));
        } else if !globals.notes.reached.contains(&span) {
            let kinds = if role == Role::Head {
                &[Kind::Def, Kind::Op][..]
            } else {
                &[Kind::Def, Kind::Op, Kind::Fact]
            };
            let mut found =
                own.get(text).copied().or_else(|| kinds.iter().find_map(|&kind| globals.find(span, kind)));
            let is_variable =
                role != Role::Head && text.starts_with(char::is_uppercase) && !text.contains('*');
            if found.is_none() && (is_variable || text.starts_with(['%', '^'])) {
                own.insert(text, span);
                found = Some(span);
            }
            links.extend(found.map(|declaration| (span, declaration)));
        } else if links.contains(&(span, span)) {
            own.insert(text, span);
        }
    }
}

fn collect_names<'s>(node: Node<'_, 's>, names: &mut Vec<Name<'s>>) {
    let mut parts = node.parts().peekable();
    while let Some(part) = parts.next() {
        let role = match (node.kind(), part.kind()) {
            (Kind::Loop | Kind::Each, Kind::Word | Kind::Value) => Role::Binder,
            (_, Kind::Name | Kind::Value | Kind::Block) if part.parts().next().is_none() => {
                if parts.peek().is_some_and(|next| next.kind() == Kind::Arguments) {
                    Role::Head
                } else {
                    Role::Other
                }
            }
            (Kind::Def | Kind::Op, Kind::Arguments) => {
                for parameter in part.parts() {
                    let first = names.len();
                    collect_names(parameter, names);
                    names[first..].iter_mut().take(1).for_each(|name| name.role = Role::Binder);
                }
                continue;
            }
            _ => {
                collect_names(part, names);
                continue;
            }
        };
        names.push(Name { text: part.text(), span: part.span(), role });
    }
}

/// A broken item has only words and single marks, so the neighbours of a word must say whether it is a name.
fn broken_names<'s>(item: Node<'_, 's>, names: &mut Vec<Name<'s>>) {
    let (text, start) = (item.text(), item.span().start as usize);
    let own_name = super::entry::name(item);
    for word in
        item.children().into_iter().filter(|it| it.kind() == Kind::Text && Some(it.span()) != own_name)
    {
        let (before, after) =
            (&text[..word.span().range().start - start], &text[word.span().range().end - start..]);
        let has_sigil = before.ends_with(['%', '^']);
        let is_piece = before.ends_with(['@', '$', '}']) || before.ends_with('.') && !before.ends_with("..");
        let is_key = !has_sigil
            && after.trim_start().strip_prefix('=').is_some_and(|it| !it.starts_with(['=', '>']))
            && before.trim_end().ends_with(['[', ',']);
        if is_piece || is_key || after.starts_with(['.', '{']) {
            continue;
        }
        let span = Span { start: word.span().start - u32::from(has_sigil), ..word.span() };
        let role = if after.starts_with('(') { Role::Head } else { Role::Other };
        names.push(Name { text: &text[span.range().start - start..span.range().end - start], span, role });
    }
}

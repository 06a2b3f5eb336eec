//! Lines and their indentation.
//!
//! A line is indented one step more than the line on which the innermost thing that it continues began:
//!
//! ```text
//! rule widen for T in (i8,
//!     i16):                      # A table takes two steps, to stand apart from the match.
//!   add(%a: T, %b) where small(T)
//!     && !vector(T)              # It continues the guard,
//!   => trunc(add(                # this the rule,
//!     zext(%a): i32, zext(%b)    # and this the operands.
//!   ))
//! ```

use super::spacing::{is_closing, needs_space};
use crate::parse::{Kind, Node};

const STEP: usize = 2;

/// Lines must end in `\n`.
pub(super) fn file(root: Node<'_, '_>) -> String {
    let mut page = Page::default();
    page.node(root, 0);
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.text
}

#[derive(Default)]
struct Page<'t, 's> {
    text: String,
    /// That of the last line.
    indent: usize,
    /// The nodes that are being written, outermost first.
    path: Vec<Node<'t, 's>>,
}

impl<'t, 's> Page<'t, 's> {
    /// `outer` is the indentation of a line that starts between this node and its siblings.
    fn node(&mut self, node: Node<'t, 's>, outer: usize) {
        let children = node.children();
        if children.is_empty() {
            let is_comment = node.kind() == Kind::Comment;
            return self.text.push_str(if is_comment { node.text().trim_end() } else { node.text() });
        }
        self.path.push(node);
        let first_line = self.indent;
        let inner = match node.kind() {
            Kind::File => 0,
            Kind::Table => (2 * STEP).max(first_line + STEP),
            _ if takes_no_step(&self.path) => outer,
            _ => outer.max(first_line + STEP),
        };
        let (mut previous, mut breaks) = (None, 0);
        for child in children {
            if child.kind() == Kind::Blank {
                breaks = child.text().matches('\n').count();
                continue;
            }
            match previous {
                None => {}
                Some(_) if breaks > 0 => {
                    self.new_line(breaks > 1, if is_closing(child) { first_line } else { inner })
                }
                Some(previous) if needs_space(node, previous, child) => self.text.push(' '),
                Some(_) => {}
            }
            self.node(child, inner);
            (previous, breaks) = (Some(child), 0);
        }
        self.path.pop();
    }

    fn new_line(&mut self, after_empty_line: bool, indent: usize) {
        self.text.push_str(if after_empty_line { "\n\n" } else { "\n" });
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.indent = indent;
    }
}

/// Whether the lines that continue the last node of `path` stand under those of its parent.
fn takes_no_step(path: &[Node<'_, '_>]) -> bool {
    match *path {
        [.., last] if last.kind() == Kind::Exit => true,
        [.., group, _] if group.kind() == Kind::Group && group.parts().nth(1).is_none() => true,
        [ref rest @ .., last] if last.kind() == Kind::Arguments => is_else_if(rest),
        _ => is_else_if(path),
    }
}

/// Whether `path` ends at the second `if` of `if(A, X, if(B, Y, Z))`. A chain of them would be a staircase.
fn is_else_if(path: &[Node<'_, '_>]) -> bool {
    let &[.., outer, arguments, inner] = path else { return false };
    let is_if = |term: Node<'_, '_>| term.parts().next().is_some_and(|head| head.text() == "if");
    is_if(inner) && is_if(outer) && arguments.parts().last().is_some_and(|last| last.span() == inner.span())
}

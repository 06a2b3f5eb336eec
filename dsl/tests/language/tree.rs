//! The lossless tree.

use gpufix_dsl::FileId;
use gpufix_dsl::tree::{Kind, Node, Tree};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{check, compile, library};

const LIBRARIES: [&str; 6] =
    ["prelude.pat", "metal.pat", "ptx.pat", "spirv.pat", "amdgpu.pat", "machine.pat"];

fn parse(text: &str) -> Tree<'_> {
    Tree::parse(FileId::new(0), text)
}

/// One line for each item, in which each node that has children shows its kind.
fn outline(text: &str) -> String {
    fn show(node: Node<'_, '_>) -> String {
        let children: Vec<_> =
            node.children().into_iter().filter(|it| !it.kind().is_trivia()).map(show).collect();
        if children.is_empty() {
            node.text().into()
        } else {
            format!("{:?}‹{}›", node.kind(), children.join(" "))
        }
    }
    let tree = parse(text);
    let items = tree.root().children().into_iter().filter(|node| !node.kind().is_trivia());
    items.map(show).collect::<Vec<_>>().join("\n")
}

/// Checks that children cover their parent, and that trivia belongs to the outermost node that can have it.
fn check_node(node: Node<'_, '_>) {
    let children = node.children();
    let (Some(first), Some(last)) = (children.first(), children.last()) else { return };
    assert_eq!(children.iter().map(|child| child.text()).collect::<String>(), node.text());
    assert!(children.iter().all(|child| !child.text().is_empty()), "{node:?}");
    assert!(children.windows(2).all(|pair| pair[0].span().end == pair[1].span().start), "{node:?}");
    if node.kind() != Kind::File && node.kind() != Kind::Broken {
        assert!(!first.kind().is_trivia() && !last.kind().is_trivia(), "{node:?}");
    }
    children.into_iter().for_each(check_node);
}

fn check_tree(text: &str) {
    let tree = parse(text);
    assert_eq!(tree.root().tokens().iter().map(|token| token.text()).collect::<String>(), text);
    check_node(tree.root());
    let broken = tree.root().children().into_iter().filter(|node| node.kind() == Kind::Broken);
    assert_eq!(broken.count(), tree.errors().len());
}

/// A few lines of a library.
pub(crate) fn excerpt() -> impl Strategy<Value = String> {
    (select(&LIBRARIES[..]), any::<Index>(), 1..8_usize).prop_map(|(name, first, count)| {
        let text = library(name).unwrap().text;
        text.split_inclusive('\n').skip(first.index(text.lines().count())).take(count).collect()
    })
}

pub(crate) fn noise() -> impl Strategy<Value = String> {
    r#"[\]\[(){}<>"\\#,;:=!%@^.* \t\r\n\x{a0}\x{feff}éa-z0-9]{1,3}|=>| for |(?s:.)"#
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_the_text_of_its_tree(pieces in prop::collection::vec(noise(), 0..30)) {
        check_tree(&pieces.concat());
    }

    #[test]
    fn a_damaged_library_is_the_text_of_its_tree(
        mut text in excerpt(),
        edits in prop::collection::vec((any::<Index>(), noise()), 0..4),
    ) {
        for (at, piece) in edits {
            text.insert_str(text.floor_char_boundary(at.index(text.len() + 1)), &piece);
        }
        check_tree(&text);
    }
}

#[test]
fn a_comment_can_stand_wherever_a_space_does() {
    for name in LIBRARIES {
        let text = library(name).unwrap().text;
        let tree = parse(&text);
        assert!(tree.errors().is_empty());
        let spaced = tree.root().tokens().into_iter().map(|token| match (token.kind(), token.text()) {
            (Kind::Blank, " ") => "# a \"comment\", (with) => all;\n\t# of it\n\n\u{a0}",
            (_, text) => text,
        });
        let spaced: String = spaced.collect();
        check_tree(&spaced);
        assert_eq!(outline(&spaced), outline(&text));
    }
}

#[test]
fn a_file_has_the_same_items_however_it_was_saved() {
    let text = library("metal.pat").unwrap().text;
    for saved in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")] {
        check_tree(&saved);
        assert_eq!(outline(&saved), outline(&text));
    }
}

#[test]
fn the_shape_of_a_tree() {
    let text = "rule a for T in ints: %r = add[nsw, k = 1](_: T) in fn where !x => @f.{T}(..%a); br exit
fact = (1, \"open
stage last";
    assert_snapshot!(outline(text), @r#"
    Rewrite‹rule a Table‹for Loop‹T in Term‹ints›› :› Term‹Naming‹%r =› add Attributes‹[ Term‹nsw› , Key‹k =› Term‹1› ]› Arguments‹( Term‹_ : T› )›› Scope‹in fn› Guard‹where Term‹Prefix‹!› x›› Directed‹=> Term‹Callee‹@f. Braces‹{ Term‹T› }›› Arguments‹( Term‹Rest‹.. %a›› )›› ; Exit‹br exit›››
    Broken‹fact = ( 1 , "open›
    Stage‹stage last›
    "#);
}

#[test]
fn tokens_have_kinds() {
    let tree = parse("def f = ret 1 # Why.\n  + \"#\"");
    assert_snapshot!(format!("{:?}", tree.root()), @r##"File [Def [Keyword "def", Blank " ", Word "f", Blank " ", Punctuation "=", Blank " ", Term [Prefix [Keyword "ret"], Blank " ", Number "1", Blank " ", Comment "# Why.", Blank "\n  ", Operator "+", Blank " ", String "\"#\""]]]"##);
}

#[test]
fn a_comment_has_no_meaning() {
    let rules = compile("add(%x, (0 # zero,\n  )) => %x # the end");
    assert_eq!(rules.text(rules.rules[0].header.span), "add(%x, (0 # zero,\n  )) => %x");
    assert_eq!(check("kernels !a # not => a rule"), "");
}

#[test]
fn a_reason_is_the_comment_right_above() {
    let rules = compile(
        "# Far.\n\n# One.\n  #Two.\nrule a: fneg(%x) # Inside.\n  => %x # Beside.\nrule b: freeze(%x) => %x # Beside.\n# Own.\nret => ret",
    );
    let last = rules.rules.iter().rev().take(3).rev();
    let reasons: Vec<_> = last.map(|rule| (rule.name(), &*rule.header.reason)).collect();
    assert_eq!(reasons, [("a", "One.\nTwo."), ("b", ""), ("test.pat:9", "Own.")]);
}

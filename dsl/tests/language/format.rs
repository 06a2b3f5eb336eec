//! The formatter.

use std::fs;

use gpufix_dsl::tree::{Kind, Tree};
use gpufix_dsl::{FileId, RuleSet, Source};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;

use crate::tree::{excerpt, noise};
use crate::{compile, in_project, library};

fn try_format(text: &str) -> Result<String, String> {
    let once = |text: &str| gpufix_dsl::format(&Source::new("test.pat", text)).map_err(|it| it.render(false));
    let tidy = once(text)?;
    assert_eq!(once(&tidy).as_ref(), Ok(&tidy), "a second run changes it");
    Ok(tidy)
}

#[track_caller]
fn format(text: &str) -> String {
    try_format(text).unwrap_or_else(|errors| panic!("{errors}"))
}

/// The text with each run of white space replaced by what `blank` makes of it.
fn respaced(text: &str, mut blank: impl FnMut(&str) -> String) -> String {
    let tree = Tree::parse(FileId::new(0), text);
    let tokens = tree.root().tokens().into_iter();
    tokens.map(|it| if it.kind() == Kind::Blank { blank(it.text()) } else { it.text().into() }).collect()
}

fn without_blanks(text: &str) -> String {
    text.replace(|it: char| it.is_whitespace() || it == '\u{feff}', "")
}

#[test]
fn spaces() {
    let text = r#"fact  driver :version=535.104
import"a.pat"where!can_trap&&driver>=-1
kernels !a|!b
def f ( %x:T , k )=add [ nsw,..f ] ( %x , { k*2 } ) :< vscale  x 4 x ptr addrspace ( 1 ) >
rule a once for( p,q )in( ( 1,2 ) , ) ,T in types :%r=@f.{ T }( %d [ align=A ] ,.. )in fn [ name="a  b" ]with ret  void=>( erase ;..( g(k)for k in K ) ; ) ;br  exit;phi - 1
switch(%x)to ^a[ ^b,.. ]<=>asm ( "a" , "b" ) ( ):< { i8,[ 2 x i8 ] } >assume"why"
illegal load [ !range=R,"k"="v" ]|call  to  fn  with _"no"
effects @f|@g=writes(0),pure"#;
    assert_snapshot!(format(text), @r#"
    fact driver: version = 535.104
    import "a.pat" where !can_trap && driver >= -1
    kernels !a | !b
    def f(%x: T, k) = add[nsw, ..f](%x, {k * 2}): <vscale x 4 x ptr addrspace(1)>
    rule a once for (p, q) in ((1, 2),), T in types: %r = @f.{T}(%d[align = A], ..) in fn[name = "a  b"] with ret void => (erase; ..(g(k) for k in K);); br exit; phi -1
    switch(%x) to ^a [^b, ..] <=> asm("a", "b")(): <{i8, [2 x i8]}> assume "why"
    illegal load[!range = R, "k" = "v"] | call to fn with _ "no"
    effects @f | @g = writes(0), pure
    "#);
}

#[test]
fn lines_stay_and_are_indented_by_what_they_continue() {
    let text = "  rule widen for T in (i8,\n i16):\n\tadd(%a: T, %b) where small(T)\n&& !vector(T)\n=> %s = trunc(add(
 zext(%a): i32, zext(%b)\n));\n            %s\nassume \"so\"\ndef list = (\n a,\n      b,\n   )\ndef v = <4 x i8\n >";
    assert_snapshot!(format(text), @r#"
    rule widen for T in (i8,
        i16):
      add(%a: T, %b) where small(T)
        && !vector(T)
      => %s = trunc(add(
        zext(%a): i32, zext(%b)
      ));
        %s
      assume "so"
    def list = (
      a,
      b,
    )
    def v = <4 x i8
      >
    "#);
}

#[test]
fn a_chain_makes_no_staircase() {
    let text = "def a = if(p, 1,\n if(q, 2,\n if(r, f(3,\n 4),\n 5)))\ndef b = p && (\n q ||\n r)";
    assert_snapshot!(format(text), @r"
    def a = if(p, 1,
      if(q, 2,
      if(r, f(3,
        4),
      5)))
    def b = p && (
      q ||
      r)
    ");
}

#[test]
fn comments_stay_where_they_are() {
    let text = "\n\n #  Far.\t\n\n\n\n\t#Reason.\nf(# Open.\n# Own line.\n %x# Last.\n )   # Beside.\n\n\n => %x\n   # End.  \n\n";
    let tidy =
        "#  Far.\n\n#Reason.\nf( # Open.\n  # Own line.\n  %x # Last.\n) # Beside.\n\n  => %x\n# End.\n";
    assert_eq!(format(text), tidy);
    assert_eq!(format(" \n\n"), "");
}

#[test]
fn a_file_is_saved_as_it_was() {
    assert_eq!(
        format("\u{feff}stage  a\r\n\r\n\r\nstage b\n# c"),
        "\u{feff}stage a\r\n\r\nstage b\r\n# c\r\n"
    );
    assert_eq!(format("stage\u{a0}a\nstage b\r\n"), "stage a\nstage b\n");
    assert_eq!(format("stage a\rstage  b"), "stage a\rstage b\r");
}

#[test]
fn syntax_errors_are_reported_and_other_mistakes_are_not() {
    let errors = try_format("import \"\\q\"\r\nfreeze(%x => %x\r\n").unwrap_err();
    assert_snapshot!(errors.lines().filter(|line| line.starts_with("error")).collect::<Vec<_>>().join("\n"), @r"
    error: unknown escape `\q`
    error: expected `,` or `)`, found `=>`
    ");
    assert_eq!(format("frezee(%x)=>%y"), "frezee(%x) => %y\n");
}

#[test]
fn what_spaces_would_change_is_refused() {
    for text in ["def a = ret-1", "load[! x] => erase", "stage a\nwhere\t=> erase"] {
        assert!(try_format(text).unwrap_err().contains("would mean something else"), "{text}");
    }
}

#[test]
fn a_library_compiles_to_the_same_rules() {
    let places = Regex::new(r"Span \{[^}]*\}|instance: \x22[^\x22]*\x22").unwrap();
    let rules = |set: RuleSet| places.replace_all(&format!("{:?}", set.rules), "").into_owned();
    let text = library("atomics.pat").unwrap().text;
    let untidy = respaced(&text, |blank| if blank == " " { " \t ".into() } else { blank.into() });
    assert!(rules(compile(&format(&untidy))) == rules(compile(&text)));
}

#[test]
fn the_width_of_a_blank_does_not_matter() {
    for entry in fs::read_dir(in_project("patterns")).unwrap() {
        let Ok(text) = fs::read_to_string(entry.unwrap().path()) else { continue };
        let wider = respaced(&text, |blank| blank.replace(' ', "\t  ").replace("\n\n", " \n\n\t\n"));
        assert_eq!(format(&wider), format(&text));
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_parses_is_formatted_and_loses_nothing(
        text in excerpt(),
        blanks in prop::collection::vec(select(&[" ", " ", "", "\t ", "\n ", "\r\n\n\n\t", "#,\" (\n # b \n "][..]), 1..20),
        edits in prop::collection::vec((any::<Index>(), noise()), 0..2),
    ) {
        let mut blanks = blanks.iter().cycle();
        let mut text = respaced(&text, |blank| if blank == " " { blanks.next().unwrap() } else { blank }.into());
        for (at, piece) in edits {
            text.insert_str(text.floor_char_boundary(at.index(text.len() + 1)), &piece);
        }
        match try_format(&text) {
            Ok(tidy) => assert_eq!(without_blanks(&tidy), without_blanks(&text)),
            Err(errors) => assert!(!errors.contains("would mean something else"), "{errors}"),
        }
    }
}

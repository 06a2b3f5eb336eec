//! `--report`.

use std::collections::HashSet;

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const RULES: &str = "\
fact device = \"small\"
# There is no poison.
rule thaw: freeze(%x) => %x
  assume \"trust me\"
# All lanes leave together.
rule leave: unreachable => br exit; phi undef
illegal no_division: udiv \"no division\"
";

const KERNEL: &str = "\
define i32 @kernel(i32 %x, i1 %bad) {
entry:
  %y = freeze i32 %x
  br i1 %bad, label %fail, label %done
fail:
  unreachable
done:
  ret i32 %y
}

define void @untouched() {
  ret void
}
";

fn report(rules: &str, kernel: &str, file: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("r.pat", rules).write("k.ll", kernel);
    sandbox.shell(&format!("gpufix-rewrite --patterns r.pat k.ll -o out.ll --report {file}"));
    sandbox.read(file)
}

/// The values that follow `start` in a page.
fn attributes<'a>(page: &'a str, start: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[test]
fn json_of_an_illegal_result() {
    let kernel = KERNEL.replace("ret i32 %y", "%q = udiv i32 %y, 3\n  ret i32 %q");
    assert_snapshot!(report(RULES, &kernel, "r.json"));
}

#[test]
fn the_page_draws_what_changed_and_links_edits_to_rules() {
    let page = report(RULES, KERNEL, "r.html");
    let (before, after) = page.split_once("<figure class=\"after\"").unwrap();
    let counts = |side: &str| {
        ["class=\"block", "class=\"block changed", "class=\"edge", "class=\"edge changed", "class=\"mark\""]
            .map(|class| side.matches(class).count())
    };
    assert_eq!([counts(before), counts(after)], [[3, 0, 2, 0, 3], [4, 1, 4, 2, 4]]);
    assert!(!page.contains("untouched") && page.contains("All lanes leave together."));

    let ids: HashSet<_> = attributes(&page, " id=\"").into_iter().collect();
    let links = attributes(&page, " href=\"");
    assert!(links.iter().all(|link| ids.contains(link.strip_prefix('#').unwrap())), "{links:?}");
    assert!(
        ["#place-1", "#place-2", "#edit-1", "#edit-2", "#rule-0", "#rule-1"]
            .iter()
            .all(|it| links.contains(it))
    );
}

#[test]
fn names_stay_text() {
    let odd = |text: &str| {
        let text = text.replace("@kernel", "@\"<i>k(&amp;\"").replace("%y", "%\"</svg><i>\"");
        text.replace("%fail", "%\"<i>, x\"").replace("fail:", "\"<i>, x\":").replace("poison", "<i>")
    };
    let page = report(&odd(RULES), &odd(KERNEL), "r.html");
    assert!(!page.contains("<i>") && page.contains("@&quot;&lt;i&gt;k(&amp;amp;&quot;"));
    assert_eq!((page.matches("class=\"edge").count(), page.matches("id=\"edit-").count()), (6, 2));
    let json: serde_json::Value = serde_json::from_str(&report(RULES, &odd(KERNEL), "r.json")).unwrap();
    assert_eq!(json["edits"][0]["function"], "@\"<i>k(&amp;\"");
}

#[test]
fn loops_are_drawn() {
    let kernel = "define void @k(i32 %x, i1 %c) {
  br label %outer
outer:
  br label %inner
inner:
  %y = freeze i32 %x
  switch i32 %y, label %done [ i32 0, label %inner i32 1, label %outer ]
done:
  ret void
}";
    assert_eq!(report(RULES, kernel, "r.html").matches("class=\"edge").count(), 2 * 5);
}

#[test]
fn machine_ir_is_drawn() {
    let input = "--- |
  target triple = \"x86_64--\"
...
---
name: f
body: |
  bb.0.entry:
    successors: %bb.2

  bb.1:
    RET 0

  bb.2:
    RET 0
...
";
    let page = report("import \"machine.pat\"", input, "r.html");
    let count = |text| page.matches(text).count();
    assert_eq!(
        [count("3 blocks"), count("class=\"edge"), count("class=\"mark\""), count("id=\"edit-")],
        [2, 2, 1, 1]
    );
}

#[test]
fn a_huge_function_is_drawn_in_part() {
    let check = |n| format!("b{n}:\n  br i1 %bad, label %f{n}, label %b{}\nf{n}:\n  unreachable\n", n + 1);
    let body: String = (0..600).map(check).collect();
    let page = report(RULES, &format!("define void @k(i1 %bad) {{\n{body}b600:\n  ret void\n}}"), "r.html");
    assert_eq!(page.matches("80 of 1201 blocks").count(), 2);
    assert!(page.contains("the other 100 edits"));
}

#[test]
fn a_dense_graph_gets_its_diff_only() {
    let cases: String = (0..29).map(|n| format!("i32 {n}, label %b{n} ")).collect();
    let block = |n| format!("b{n}:\n  %y{n} = freeze i32 %x\n  switch i32 %y{n}, label %b0 [{cases}]\n");
    let body: String = (0..29).map(block).collect();
    let page = report(RULES, &format!("define void @k(i32 %x) {{\n  br label %b0\n{body}}}"), "r.html");
    assert_eq!(page.matches("30 blocks, too much to draw").count(), 2);
    assert!(page.contains("<details open>"));
}

#[test]
fn an_unknown_format_is_bad_usage() {
    assert_snapshot!(Sandbox::new().shell("gpufix-rewrite --patterns metal.pat k.ll --report r.txt"));
}

#[test]
fn an_edit_spells_unnamed_things_as_the_input_does() {
    let kernel = "%0 = type { i8 }\n%1 = type { %0, i32 }\n@0 = global %0 zeroinitializer\n@1 = global i32 0
define void @2(%1 %0) {
  %2 = freeze %1 %0
  call void @3([2 x %0] zeroinitializer, %1 %2)
  ret void
}
define void @3([2 x %0] %0, %1 %1) {
  %3 = freeze ptr @1
  store %1 %1, ptr %3
  ret void
}";
    let rules = format!("{RULES}warn call \"a call\"");
    let json: serde_json::Value = serde_json::from_str(&report(&rules, kernel, "r.json")).unwrap();
    let places = [&json["edits"][0], &json["edits"][1], &json["violations"][0]["places"][0]];
    let places = places.map(|it| ["function", "block", "instruction"].map(|key| it[key].as_str().unwrap()));
    assert_eq!(
        places,
        [
            ["@2", "%1", "%2 = freeze %1 %0"],
            ["@3", "%2", "%3 = freeze ptr @1"],
            ["@2", "%1", "call void @3([2 x %0] zeroinitializer, %1 %0)"]
        ]
    );
}

#[test]
fn the_page_shows_variables_and_declarations() {
    let rules = "global => global[constant]\nfn[declaration] => fn[cold]";
    let page = report(rules, "@\"<g>\" = global i8 0\ndeclare void @d()", "r.html");
    let (_, symbols) = page.split_once("<h2 id=\"symbols\">").unwrap();
    assert_eq!(attributes(symbols, "<tr id=\""), ["edit-1", "edit-2"]);
    assert!(symbols.contains("<ins>+@&quot;&lt;g&gt;&quot; = constant i8 0</ins>"), "{symbols}");
    assert!(!report(RULES, KERNEL, "r.html").contains("id=\"symbols\""));
}

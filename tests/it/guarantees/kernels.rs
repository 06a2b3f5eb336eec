//! Which functions are entry points.

use gpufix_rewrite::Builder;

use super::outcome::with_rules;
use crate::compared::{Compared, text};

const MARK: &str = "fence[acquire] in kernel => fence[seq_cst]";

fn define(head: &str, body: &str) -> String {
    format!("define {head}() {{\nfence acquire\n{body}\nret void\n}}\n")
}

/// `@top` calls `@inner`, and nothing calls `@spare`.
fn library() -> String {
    define("void @top", "call void @inner()") + &define("void @inner", "") + &define("void @spare", "")
}

/// The functions in which a rule for kernels fires.
#[track_caller]
fn kernels(builder: Builder, module: &str) -> Vec<String> {
    let rewritten = Compared::build(&builder).unwrap().rewrite("in.ll", module).unwrap();
    let marked = text(&rewritten).split("define ").filter(|function| function.contains("seq_cst"));
    marked.map(|function| function.split(['@', '(']).nth(1).unwrap().into()).collect()
}

#[test]
fn with_nothing_said_they_are_the_functions_that_nothing_calls() {
    assert_eq!(kernels(with_rules(MARK), &library()), ["top", "spare"]);
}

#[test]
fn the_guess_is_made_once_on_the_input() {
    let rules = format!("@inner() => @spare()\nstage later\n{MARK}");
    assert_eq!(kernels(with_rules(&rules), &library()), ["top", "spare"]);
}

#[test]
fn a_convention_ends_the_guessing() {
    let module = library() + &define("amdgpu_kernel void @entry", "");
    assert_eq!(kernels(with_rules(MARK), &module), ["entry"]);
}

#[test]
fn a_listed_function_is_one_although_it_is_called() {
    let module = library() + "!air.kernel = !{!0}\n!0 = !{ptr @inner, !{}, !{ptr @spare}}";
    assert_eq!(kernels(with_rules(MARK), &module), ["inner"]);
}

#[test]
fn an_empty_list_says_that_there_is_none() {
    assert_eq!(kernels(with_rules(MARK), &(library() + "!julia.kernel = !{}")), [""; 0]);
}

#[test]
fn a_list_may_hold_what_is_no_function() {
    let lists =
        "!julia.kernel = !{!0, !1, !2, !3}\n!0 = !{}\n!1 = !{null}\n!2 = !{i32 1}\n!3 = !{ptr @spare}";
    assert_eq!(kernels(with_rules(MARK), &(library() + lists)), ["spare"]);
}

#[test]
fn a_list_counts_only_once_a_file_declares_it() {
    let module = library() + "!entries = !{!0}\n!0 = !{ptr @inner}";
    assert_eq!(kernels(with_rules(MARK), &module), ["top", "spare"]);
    assert_eq!(kernels(with_rules(MARK).pattern_text("more.pat", "kernels !entries"), &module), ["inner"]);
}

#[test]
fn names_come_before_conventions_and_lists() {
    let module = library() + &define("ptx_kernel void @entry", "") + "!air.kernel = !{!0}\n!0 = !{ptr @top}";
    assert_eq!(kernels(with_rules(MARK).kernel("*n*r").kernel("spare"), &module), ["inner", "spare"]);
}

#[test]
fn a_name_that_nothing_has_leaves_none() {
    assert_eq!(kernels(with_rules(MARK).kernel("to"), &library()), [""; 0]);
}

#[test]
fn an_empty_name_is_not_that_of_an_unnamed_function() {
    assert_eq!(kernels(with_rules(MARK).kernel(""), &define("void @0", "")), [""; 0]);
}

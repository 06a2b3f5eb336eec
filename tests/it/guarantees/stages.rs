//! Running some stages only.

use insta::assert_snapshot;

use super::outcome::{changes_by, function, with_rules};

const RULES: &str = r#"
stage early
udiv(%x, 2) => lshr(%x, 1)
stage middle
cost lshr = 9
lshr(%x: i8, 1) <=> @llvm.fshr(0, %x, 1)
stage late
freeze(%x) => %x
illegal udiv "there is no divider"
"#;

fn only(stages: &[&str]) -> String {
    let builder = stages.iter().fold(with_rules(RULES), |builder, stage| builder.stage(*stage));
    changes_by(&builder, &function("i8 %x", "%half = udiv i8 %x, 2\n%r = freeze i8 %half\nuse(i8 %r)"))
}

#[test]
fn the_equalities_of_other_stages_do_not_run() {
    assert_snapshot!(only(&["early"]), @r"
    - %half = udiv i8 %x, 2
    + %half = lshr i8 %x, 1
    ");
}

#[test]
fn stages_run_once_and_in_the_order_of_the_file() {
    assert_snapshot!(only(&["middle", "early", "middle"]), @r"
    - %half = udiv i8 %x, 2
    + %half = call i8 @llvm.fshr.i8(i8 0, i8 %x, i8 1)
    ");
}

#[test]
fn what_is_illegal_may_stay_until_the_last_stage() {
    assert_snapshot!(only(&["middle"]), @"unchanged");
    assert_snapshot!(only(&["late"]), @"error: there is no divider");
}

#[test]
fn naming_every_stage_is_naming_none() {
    assert_eq!(only(&["late", "middle", "early"]), only(&[]));
}

#[test]
fn an_unknown_stage_is_an_error() {
    assert_snapshot!(only(&["early", "erly"]), @"error: unknown stage `erly`");
}

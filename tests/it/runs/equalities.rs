use insta::assert_snapshot;

use super::body;

const FACTOR: &str = "cost mul = 10
rule shift: shl(%x: i32, 1) <=> mul(%x, 2)
rule factor: add(mul(%x: i32, %a), mul(%x, %b)) <=> mul(%x, add(%a, %b))";

const XY: &str = "i32 %x, i32 %y, i32 %z, i1 %c";

#[test]
fn the_best_form_may_lie_behind_a_dearer_one() {
    let text = "%a = shl i32 %x, 1\n%b = mul i32 %x, %y\n%r = add i32 %a, %b\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body(FACTOR, XY, text), @r"
    %1 = add i32 2, %y
    %r = mul i32 %x, %1
    use(i32 %r)
    ");
}

#[test]
fn a_value_that_is_needed_anyway_is_free() {
    let text = "%a = mul i32 %x, %y\n%b = mul i32 %x, %z\n%r = add i32 %a, %b\ncall void (...) @use(i32 %r, i32 %a, i32 %b)";
    assert_snapshot!(body(FACTOR, XY, text), @"unchanged");
}

#[test]
fn a_value_is_reused_only_where_it_dominates_and_has_no_flags() {
    let sum = |flags| format!("%s = add {flags} i32 %y, %z\ncall void (...) @use(i32 %s)");
    let products =
        "%a = mul i32 %x, %y\n%b = mul i32 %x, %z\n%r = add i32 %a, %b\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body(FACTOR, XY, &format!("{}\n{products}", sum(""))), @r"
    %s = add i32 %y, %z
    use(i32 %s)
    %r = mul i32 %x, %s
    use(i32 %r)
    ");
    assert_snapshot!(body(FACTOR, XY, &format!("{}\n{products}", sum("nsw"))), @r"
    %s = add nsw i32 %y, %z
    use(i32 %s)
    %1 = add i32 %y, %z
    %r = mul i32 %x, %1
    use(i32 %r)
    ");
    let aside =
        format!("br i1 %c, label %side, label %on\nside:\n{}\nbr label %on\non:\n{products}", sum(""));
    assert_snapshot!(body(FACTOR, XY, &aside), @r"
    br i1 %c, label %side, label %on
    side:
    %s = add i32 %y, %z
    use(i32 %s)
    br label %on
    on:
    %1 = add i32 %y, %z
    %r = mul i32 %x, %1
    use(i32 %r)
    ");
}

#[test]
fn flags_around_a_replaced_value_stay() {
    let text = "%a = sub nsw i32 %x, %y\n%b = mul nuw i32 %a, 2\n%r = add nsw i32 %b, %z\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body(FACTOR, XY, text), @r"
    %a = sub nsw i32 %x, %y
    %b = shl i32 %a, 1
    %r = add nsw i32 %b, %z
    use(i32 %r)
    ");
}

#[test]
fn work_does_not_move_into_a_loop() {
    let text = "%a = mul i32 %x, %y\n%b = mul i32 %x, %z\nbr label %loop
        loop:\n%r = add i32 %a, %b\ncall void (...) @use(i32 %r)\nbr i1 %c, label %loop, label %done\ndone:";
    assert_snapshot!(body(FACTOR, XY, text), @"unchanged");
}

#[test]
fn a_call_with_effects_is_built_only_in_its_own_place() {
    let rules = "illegal srem \"none\"\nsrem(%a: i32, %b) <=> @remainder(%a, %b)\nadd(%a: i32, 0) <=> %a";
    let text =
        "%a = srem i32 %x, %y\ncall void (...) @use()\n%r = add i32 %a, %a\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body(rules, XY, text), @r"
    %a = call i32 @remainder(i32 %x, i32 %y)
    use()
    %r = add i32 %a, %a
    use(i32 %r)
    ");
}

#[test]
fn loads_are_never_merged() {
    let text = "%a = load i32, ptr %p\nstore i32 0, ptr %p\n%b = load i32, ptr %p\n%r = sub i32 %a, %b\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body("sub(load(%p), load(%p)): i32 <=> 0", "ptr %p", text), @"unchanged");
}

#[test]
fn an_illegal_pair_of_operations_is_avoided() {
    let rules = "illegal xor(add(_, _), -1) \"not fused\"\ncost sub = 5\nxor(%v: i32, -1) <=> sub(-1, %v)";
    let text =
        "%a = add i32 %x, %y\n%b = xor i32 %a, -1\n%d = sub i32 -1, %z\ncall void (...) @use(i32 %b, i32 %d)";
    assert_snapshot!(body(rules, XY, text), @r"
    %a = add i32 %x, %y
    %b = sub i32 -1, %a
    %d = xor i32 %z, -1
    use(i32 %b, i32 %d)
    ");
}

#[test]
fn directed_rules_see_what_equalities_made() {
    let text = "%r = mul i32 %x, 2\ncall void (...) @use(i32 %r)";
    assert_snapshot!(body(&format!("{FACTOR}\nshl(%x, 1) => @twice(%x)"), XY, text), @r"
    %r = call i32 @twice(i32 %x)
    use(i32 %r)
    ");
}

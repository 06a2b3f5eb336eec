//! A term is checked before LLVM sees it, and the error names the rule.

use insta::assert_snapshot;

use super::outcome::{changes, function};

#[test]
fn any_opcode_with_too_many_operands() {
    let rules = "rule r: _(%x: float) => _(%x, %x)";
    let body = "%r = fneg float %x
        use(float %r)";
    assert_snapshot!(changes(rules, &function("float %x", body)), @"error: rule `r` cannot be applied: `fneg` cannot have 2 operands");
}

#[test]
fn any_opcode_with_too_few_operands() {
    let rules = "rule r: _(%c: i1, %x, _) => _(%c, %x)";
    let body = "%r = select i1 %c, i8 %x, i8 0
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("i1 %c, i8 %x", body)), @"error: rule `r` cannot be applied: `select` cannot have 2 operands");
}

#[test]
fn any_opcode_that_casts_the_wrong_way() {
    let rules = "rule r: _(trunc(%x)): i32 => _(%x)";
    let body = "%low = trunc i64 %x to i8
        %r = zext i8 %low to i32
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i64 %x", body)), @"error: rule `r` cannot be applied: in the result of `zext`, this cannot cast `i64` to `i32`");
}

#[test]
fn any_opcode_that_stores_through_a_number() {
    let rules = "rule r: _(%v: i32, %p: ptr) => _(%p, %v)";
    let body = "store i32 %x, ptr %p";
    assert_snapshot!(changes(rules, &function("i32 %x, ptr %p", body)), @"error: rule `r` cannot be applied: in operand 2 of `store`, expected a pointer, found `i32`");
}

#[test]
fn a_field_that_the_struct_lacks() {
    let rules = "rule r: extractvalue[indices = 0](%s) => extractvalue[indices = 2](%s)";
    let body = "%r = extractvalue { i8, i8 } %s, 0
        use(i8 %r)";
    assert_snapshot!(changes(rules, &function("{ i8, i8 } %s", body)), @"error: rule `r` cannot be applied: mismatched types: expected a type that has this part, found `{ i8, i8 }`");
}

#[test]
fn a_field_chosen_at_run_time() {
    let rules =
        "rule r: getelementptr(%p, 0, 1) in fn with freeze => getelementptr(%p, 0: i32, freeze(1: i32))";
    let body = "%r = getelementptr { i8, i8 }, ptr %p, i32 0, i32 1
        %s = freeze ptr %r
        use(ptr %s)";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @"error: rule `r` cannot be applied: an index into `{ i8, i8 }` must be a constant `i32`");
}

#[test]
fn a_mask_beyond_both_vectors() {
    let rules = "rule r: shufflevector[mask = (0, 1)](%a, %b) => shufflevector[mask = (0, 4)](%a, %b)";
    let body = "%r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 1>
        use(<2 x i8> %r)";
    assert_snapshot!(changes(rules, &function("<2 x i8> %v", body)), @"error: rule `r` cannot be applied: two of `<2 x i8>` have no lane 4");
}

#[test]
fn a_bitcast_that_changes_the_size() {
    let rules = "rule r: fptosi(%x) => bitcast(%x)";
    let body = "%r = fptosi double %x to i32
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("double %x", body)), @"error: rule `r` cannot be applied: mismatched types: this cannot cast `double` to `i32`");
}

#[test]
fn an_atomic_float_operation_on_an_integer() {
    let rules = "rule r: atomicrmw[add](%p, %v) => atomicrmw[fadd](%p, %v)";
    let body = "%r = atomicrmw add ptr %p, i32 1 monotonic";
    assert_snapshot!(changes(rules, &function("ptr %p", body)), @"error: rule `r` cannot be applied: this atomic `atomicrmw` needs a floating-point value, not `i32`");
}

#[test]
fn a_suffix_that_the_operand_contradicts() {
    let rules = "rule r: freeze(%x) => @llvm.bswap.i64(%x)";
    let body = "%r = freeze i32 %x
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @"error: rule `r` cannot be applied: mismatched types: expected `i64`, found `i32`");
}

#[test]
fn an_intrinsic_for_floats_on_an_integer() {
    let rules = "rule r: freeze(%x) => @llvm.canonicalize(%x)";
    let body = "%r = freeze i32 %x
        use(i32 %r)";
    assert_snapshot!(changes(rules, &function("i32 %x", body)), @"error: rule `r` cannot be applied: mismatched types: expected a floating-point value, found `i32`");
}

#[test]
fn an_intrinsic_without_overloads_with_an_operand() {
    let rules = "rule r: fence => @llvm.debugtrap(1: i32)";
    let body = "fence acquire";
    assert_snapshot!(changes(rules, &function("", body)), @"error: rule `r` cannot be applied: there is an `@llvm.debugtrap` with the type `void ()`, but this call needs `void (i32)`");
}

#[test]
fn a_return_of_another_type() {
    let rules = "rule r: ret zext(%x) => ret %x";
    let module = "define i32 @f(i8 %x) {
        %r = zext i8 %x to i32
        ret i32 %r
        }";
    assert_snapshot!(changes(rules, module), @"error: rule `r` cannot be applied: mismatched types: expected `i32`, found `i8`");
}

#[test]
fn what_is_ill_typed_at_every_type_needs_no_match() {
    let rules = "rule r: fadd(%x, %y) => xor(%x, %y)";
    let body = "";
    assert_snapshot!(changes(rules, &function("", body)), @"error: mismatched types: expected an integer, found a floating-point value");
}

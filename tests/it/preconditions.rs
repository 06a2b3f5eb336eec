//! A rule is ruled out by its precondition only where it would not have matched.

use gpufix_rewrite::{Format, Rewriter};

const MODULE: &str = "
@table = global [2 x i8] zeroinitializer
declare i32 @f(i8, i64, float)
declare i32 @llvm.smin.i32(i32, i32)
define void @k(i8 %a, i64 %b, float %c, <3 x i16> %v, ptr byval(i24) %p) {
  %wide = zext i8 %a to i32
  %sum = add nsw i32 7, %wide
  %least = call i32 @llvm.smin.i32(i32 %sum, i32 %wide)
  %called = call i32 @f(i8 %a, i64 %b, float %c)
  %lanes = mul <3 x i16> %v, %v
  %at = getelementptr { i8, i24 }, ptr %p, i64 %b
  store i64 ptrtoint (ptr @k to i64), ptr %at
  ret void
}";

#[test]
fn a_rule_matches_whatever_its_precondition_leaves_out() {
    let cases = [
        // Operands change places.
        ("add(zext, 7)", true),
        ("@llvm.smin(zext, add)", true),
        ("add(zext, zext)", false),
        // Two operands after `..` are two values.
        ("@f(.., _: S, .., _: T, ..) where bits(S) == 8 && floating(T)", true),
        ("@f(.., _: S, ..) where bits(S) == 8 && floating(S)", false),
        ("@f(.., _: S) where floating(S)", true),
        // A variable has another place in each alternative.
        ("zext(_: T) | mul: T where bits(T) == 8", true),
        ("zext(_: T) | mul: T where vector(T)", true),
        ("zext(_: T) | mul: T where bits(T) == 32", false),
        ("add(zext(_: T) | sext: T, _) where bits(T) == 8", true),
        // What a precondition cannot say counts neither way, also under a `!`.
        ("add(%x: T, _) where bits(T) == 1 || users(%x) == 2", true),
        ("add(%x: T, _) where !(bits(T) == 32 && users(%x) == 9)", true),
        ("add(%x: T, _) where !(bits(T) == 32 || users(%x) == 9)", false),
        ("%r = add where !is(%r, _(zext, zext))", true),
        ("%r: i32 where is(%r, sub | add[nsw](K, zext))", true),
        ("%r: i64 where is(%r, ptrtoint)", true),
        ("store(%c = ptrtoint, _) where constant(%c)", true),
        ("add(%c = zext, _) where constant(%c) || users(%c) == 2", true),
        // Properties and attributes, also of symbols.
        ("store[align = 4]", true),
        ("store[atomic]", false),
        ("param[byval = T] where bits(T) == 24", true),
        ("param[byval = false, align = 8]", false),
        ("global[type = T] where aggregate(T)", true),
        ("global[type = i8]", false),
        ("fn[name = \"k*\", declaration = false]", true),
        // A question that has no answer is false, and its negation true.
        ("zext: T where !(lanes(T) > 0)", true),
        ("mul: <N x E> where N == 3 && bits(E) == 16", true),
        ("zext(%x: S): T where bits(S) < bits(T) && bits(type(%x)) == 8", true),
        ("getelementptr[type = T] where one_of(true, (bits(L) == 24 for L in leaves(T)))", true),
        ("getelementptr[type = T] where size(T) == 1", false),
        ("@llvm.s*n: T where !can_throw && integer(T)", true),
    ];
    for (pattern, is_expected) in cases {
        let rules = format!("warn {pattern} \"found\"");
        let rewriter = Rewriter::builder().pattern_text("a.pat", rules).build().expect(pattern);
        let rewritten = rewriter.rewrite("in.ll", MODULE.as_bytes(), Format::Text).expect(pattern);
        assert_eq!(!rewritten.warnings().is_empty(), is_expected, "{pattern}");
    }
}

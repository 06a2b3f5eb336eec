//! Attributes, metadata and parts of names.

use gpufix_dsl::{Annotation, Callee, Datum, Fit, MetadataOperand, Node, Place, Setting, Type, Variables};

use crate::{assert_clean, assert_refused, compile, headlines};

/// The annotations of the last operation that has any.
fn annotations(text: &str) -> Vec<Annotation> {
    let set = compile(text);
    let mut operations = set.rules.last().unwrap().nodes.iter().filter_map(Node::operation);
    operations.rfind(|operation| !operation.annotations.is_empty()).unwrap().annotations.clone()
}

fn setting(written: &str) -> Option<Setting> {
    annotations(&format!("@f() => @g[{written}]()"))[0].setting(&mut Variables(Vec::new())).unwrap()
}

/// Whether `@f[written]` matches, and what its variable is then.
fn outcome(written: &str, found: Option<Setting>) -> String {
    let mut world = Variables(vec![None]);
    match (annotations(&format!("@f[{written}] => erase"))[0].fits(found.as_ref(), &mut world), &world.0[0]) {
        (Fit::Yes, Some(value)) => value.to_string(),
        (fit, _) => format!("{fit:?}"),
    }
}

#[test]
fn each_has_its_place_and_llvms_name() {
    let found = annotations(
        r#"@f(%g, %p) => call[cold, cc = fastcc, "k" = "v", result[noundef], !tbaa = false](%g, 0, %p[nonnull]: ptr)"#,
    );
    let found: Vec<_> = found.iter().map(|it| (it.place, &*it.name)).collect();
    let wanted = [
        (Place::Function, "cold"),
        (Place::Convention, "cc"),
        (Place::Function, "\"k\""),
        (Place::Result, "noundef"),
        (Place::Metadata, "tbaa"),
        (Place::Operand(1), "nonnull"),
    ];
    assert_eq!(found, wanted);
}

#[test]
fn terms_give_llvms_settings() {
    assert_eq!(setting("cold"), Some(Setting::Present));
    assert_eq!(setting("cold = false"), None);
    assert_eq!(setting("cc = fastcc"), Some(Setting::Number(8)));
    assert_eq!(setting("cc = 77"), Some(Setting::Number(77)));
    assert_eq!(setting("memory = none"), Some(Setting::Number(0)));
    assert_eq!(setting("memory = read"), Some(Setting::Number(0x5555_5555)));
    assert_eq!(setting("memory(argmem: read, inaccessiblemem: write)"), Some(Setting::Number(0b1001)));
    assert_eq!(setting("memory(readwrite, argmem: none)"), Some(Setting::Number(0xFFFF_FFFC)));
    assert_eq!(setting("result[dereferenceable(8)]"), Some(Setting::Number(8)));
    assert_eq!(setting("result[dereferenceable = 0]"), None);
    assert_eq!(setting(r#""key""#), Some(Setting::Text("".into())));
    assert_eq!(setting(r#""key" = 64"#), Some(Setting::Text("64".into())));
    assert_eq!(setting("!nosanitize"), Some(Setting::Node(Vec::new())));
    let node = vec![
        MetadataOperand::Constant(Type::int(8), 255u8.into()),
        MetadataOperand::Node(vec![MetadataOperand::Text("a".into())]),
    ];
    assert_eq!(setting(r#"!note = (-1: i8, ("a",))"#), Some(Setting::Node(node)));
    let captures = &annotations("@f(%p) => @g(%p[captures = none])")[0];
    assert_eq!(captures.setting(&mut Variables(Vec::new())), Ok(Some(Setting::Number(0))));
}

#[test]
fn a_value_from_the_match_is_checked_when_it_is_set() {
    let align = &annotations("@f(%p, N) => @g(%p[align = N])")[0];
    let at = |value: Option<Datum>| align.setting(&mut Variables(vec![value]));
    assert_eq!(at(Some(Datum::int(16))), Ok(Some(Setting::Number(16))));
    assert_eq!(at(Some(Datum::int(12))), Err("12 is not a value of `align`".into()));
    assert_eq!(at(None), Err("`align` has no value here".into()));
}

#[test]
fn matches_read_settings_and_their_absence() {
    let number = |number| Some(Setting::Number(number));
    let rows = [
        ("cold", Some(Setting::Present), "Yes"),
        ("cold", None, "No"),
        ("cold = false", None, "Yes"),
        ("cold = C", None, "false"),
        ("result[align = A]", None, "1"),
        ("result[align]", None, "No"),
        ("result[align = 4 | 8]", number(8), "Yes"),
        ("result[dereferenceable = D]", None, "No"),
        ("result[dereferenceable = 4 | false]", None, "Yes"),
        ("cc = 8", number(8), "Yes"),
        ("cc = C", number(8), "\"fastcc\""),
        ("memory = M", None, "\"readwrite\""),
        ("memory = M", number(0b01_0111), "\"read, argmem: readwrite\""),
        ("memory(argmem: read)", number(1), "Yes"),
        ("memory = read", number(1), "No"),
        ("\"key\" = V", Some(Setting::Text("x".into())), "\"x\""),
        ("\"key\" = V", None, "No"),
        ("!range = R", Some(Setting::Foreign(7)), "!{…}"),
        ("!range = false", Some(Setting::Foreign(7)), "No"),
    ];
    for (written, found, wanted) in rows {
        assert_eq!(outcome(written, found), wanted, "{written}");
    }
}

#[test]
fn variables_take_parts_of_names() {
    let parts = |pattern: &str, name: &str| {
        let set = compile(&format!("{pattern}() => erase"));
        let rule = set.rules.last().unwrap();
        let Callee::Named(callee) = &rule[rule.root.node].operation().unwrap().callee else { panic!() };
        let mut world = Variables(vec![None; rule.variables.len()]);
        let fits = callee.name.fits(name, &mut world);
        let bound: Vec<_> = world.0.iter().flatten().map(Datum::to_string).collect();
        format!("{fits} {}", bound.join(" "))
    };
    assert_eq!(parts("@a.{X}.z", "a.b.z.c.z"), r#"true "b.z.c""#);
    assert_eq!(parts("@{X}.{Y}", "a.b.c"), r#"true "a" "b.c""#);
    assert_eq!(parts("@sin{X}", "sin"), r#"true """#);
    assert_eq!(parts("@*_{X}", "é_*_c"), r#"true "*_c""#);
    assert_eq!(parts("@{X}_to_{X}", "a_to_a"), r#"true "a""#);
    assert_eq!(parts("@{X}_to_{X}", "a_to_b"), "false ");
    assert_eq!(parts("@a.{X}.z", "a.z"), "false ");
}

#[test]
fn a_variable_that_is_bound_elsewhere_is_only_read() {
    let captures = |text: &str| {
        let set = compile(text);
        let mut operations = set.rules.iter().flat_map(|rule| &rule.nodes).filter_map(Node::operation);
        operations.any(|it| matches!(&it.callee, Callee::Named(callee) if callee.name.captures()))
    };
    assert!(captures("@f.{T}(%a) => @g.{T}(%a)"));
    assert!(!captures("@f.{T}(%a: T) => %a"));
    assert!(!captures("@f(%a: T) in fn with @g.{T} => %a"));
    assert!(!captures("@f.{T}(%a) <=> freeze(%a: T)"));
}

#[test]
fn mistakes_in_attributes() {
    assert_refused(
        r#"@f[«nounwnd»]() => erase
         -> `call` has no flag or property `nounwnd`, and no such attribute / did you mean `nounwind`?
         @f() => @g[«memroy» = none]()
         -> `call` has no property `memroy`, and no such attribute / did you mean `memory`?
         @f[«readnone»]() => erase
         -> `call` has no flag or property `readnone`, and no such attribute / write `memory = none`
         @f[«nonnull»]() => erase
         -> `call` has no flag or property `nonnull`, and no such attribute / it belongs to an operand
         @f(%p[«nonul»]) => %p
         -> an operand has no attribute `nonul` / did you mean `nonnull`?
         @f(%p[«nocapture»]) => %p
         -> an operand has no attribute `nocapture` / write `captures = none`
         @f[result[«cold»]]() => erase
         -> a result has no attribute `cold` / it belongs to the function
         @f[cold, «cold» = false]() => erase
         -> `cold` is given twice
         @f[cc = «fastc»]() => erase
         -> `fastc` is not a value of `cc` / did you mean `fastcc`?
         @f(%p) => @g(%p[align = «6»])
         -> 6 is not a value of `align` / it is a power of two
         @f(%p) => @g(%p[«byval»])
         -> `byval` needs a value
         @f() => @g[cold = «1»]()
         -> expected `true` or `false`, found an integer
         @f[memory(«args»: read)]() => erase
         -> expected a location in memory / it is one of `argmem`, `inaccessiblemem`
         @f[«memory(argmem: read, none)»]() => erase
         -> `memory` takes one access for all memory, then exceptions
         load(«%p[align = 4]») => %p
         -> only an operand of a call has attributes / the properties of an instruction follow its opcode
         add[«"key"»] => 0
         -> only a call has attributes
         «call(%f[nonnull])» => erase
         -> the callee is no operand
         load[«!dbg»] => 0
         -> `!dbg` is the source location
         load[!range = «(0: i8, 1: i8)»] => 0
         -> a metadata node can be built but not matched
         @f() => @g[!range = («0», 1: i8)]()
         -> expected a string, found an integer / a node holds typed numbers
         @f[result[range = R]]() => @g[!range = «R»]()
         -> this is not a value of `!range`
         @f[!range = R]() => @g[result[range = «R»]]()
         -> this is not a value of `range`
         level machine
         A[«!tbaa»]() => erase
         -> `!tbaa` is for LLVM IR, but the rule is at `level machine`
         level machine
         A(%p) => B(%p[«nonnull»])
         -> `nonnull` is for LLVM IR
         «@llvm.smax[cold](%a, %a)» <=> %a
         -> an equality is about values, so it cannot name `cold`
         model «@f(%a[noundef])» = %a
         -> a model is about values, so it cannot name `noundef`
         @a.{X}() | @b() => @c.{«X»}()
         -> `X` is not bound by the match"#,
    );
}

#[test]
fn check_tells_rules_apart_by_attributes() {
    assert_clean(
        r#"@f[cold]() => @a() ¶ @f[cold = false]() => @b() ¶ @f() => @c()
         @f["k" = "x"]() => @a() ¶ @f["k" = "y"]() => @b()
         @f(%p[align = A]) where A > 4 => @a(%p) ¶ @f(%p[align = B]) where B <= 4 => @b(%p)
         @f[cold](%p[align = A]) where A > 4 => @a(%p) ¶ @f(%p[align = 4]) => @b(%p)
         stage one ¶ load[!tbaa](_) => 0 ¶ stage two ¶ load(_) => 1
         store[!tbaa](%v, %p) => store[!tbaa = false](%v, %p)
         @f[cold = false](%a) => @f[cold](add(%a, 1))
         @f() in fn with @g[cold] => @a() ¶ @f() in fn without @g[cold] => @b()
         @x.{N}() where N == "a" => @a() ¶ @x.{M}() where M == "b" => @b() ¶ @x.a() => @c()"#,
    );
    assert_eq!(
        headlines("rule a: @f[cold]() => @a()\nrule b: @f[noinline]() => @b()"),
        ["warning: `b` ties with `a`: both can match one instruction"]
    );
    assert_eq!(
        headlines("rule a: @f[cc = ccc | fastcc]() => @a()\nrule b: @f[cc = fastcc]() => @b()"),
        ["warning: `b` can never fire: it is shadowed by `a`"]
    );
    assert_eq!(
        headlines("rule a: @f[cold]() => @f[cold = false]()\nrule b: @f[cold = false]() => @f[cold]()"),
        ["warning: `a` and `b` undo each other, and never stop"]
    );
}

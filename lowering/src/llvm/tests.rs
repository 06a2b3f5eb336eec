//! What the host tells the engine of a module.

use dsl::Type;
use engine::ir::{Bundle, Module, Setting, Tail, Value};
use engine::{Host, Layout, NoOverload};

use super::annotations::Listed;
use super::{Llvm, with_host};
use crate::Input;

pub(super) fn with_module(text: &str, test: impl FnOnce(&mut Module, &mut Llvm<'_>)) {
    with_host(&Input { name: "test.ll", bytes: text.as_bytes(), is_last: false }, &[], None, test).unwrap();
}

pub(super) fn instructions(module: &Module) -> Vec<Value> {
    module.instructions(module.named("f").unwrap()).collect()
}

const CALLS: &str = r#"
declare i8 @g(ptr, ...)
define void @f(ptr %p) {
  %a = tail call fastcc signext i8 (ptr, ...) @g(ptr byval(i64) align 8 %p, i8 zeroext 1) nounwind "k"="v" [ "b"(i8 2) ], !m !{}
  %b = call i8 (ptr, ...) @g(ptr nonnull %p, i8 1) cold [ "b"(i8 2) ], !other !{}
  ret void
}"#;

#[test]
fn all_that_a_call_states_is_read() {
    with_module(CALLS, |module, host| {
        let call = host.annotations(instructions(module)[0]);
        let function: Vec<_> = call.function.iter().collect();
        assert_eq!(function, [("\"k\"", &Setting::Text("v".into())), ("nounwind", &Setting::Present)]);
        let first: Vec<_> = call.operand(0).iter().collect();
        assert_eq!(first, [("align", &Setting::Number(8)), ("byval", &Setting::Type(Type::int(64)))]);
        assert!(call.result.has("signext") && call.operand(1).has("zeroext") && call.metadata.has("m"));
        assert_eq!((call.convention, call.tail, call.fixed_operands), (8, Tail::May, Some(1)));
        assert_eq!(call.bundles, [Bundle { tag: "b".into(), length: 1 }]);
    });
}

#[test]
fn what_is_written_replaces_what_was_there() {
    with_module(CALLS, |module, host| {
        let calls = instructions(module);
        let first = host.annotations(calls[0]);
        Listed::new(&host.types, &first).write(host.handle(calls[1]));
        assert_eq!(host.annotations(calls[1]), first);
    });
}

#[test]
fn an_imported_module_passes_the_self_check() {
    let text = "define i32 @f(i32 %n) {
        entry: br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop], [%next, %loop]
          %next = add nuw i32 %i, 1
          switch i32 %next, label %loop [i32 1, label %loop  i32 9, label %done]
        done: ret i32 %i
        }";
    with_module(text, |module, _| assert_eq!((instructions(module).len(), module.check()), (5, Ok(()))));
}

#[test]
fn an_overload_is_chosen_only_if_the_known_types_fix_it() {
    with_module(CALLS, |module, host| {
        let [ptr, length, truth] =
            [Type::ptr(1), Type::int(32), Type::int(1)].map(|it| Some(module.intern_type(&it)));
        let mut name = |known: &[_]| host.overload(module, "llvm.memcpy", known).map(|it| it.name);
        assert_eq!(name(&[None, ptr, ptr, length, None]), Ok("llvm.memcpy.p1.p1.i32".into()));
        assert_eq!(name(&[None, ptr, ptr, None, truth]), Err(NoOverload::Open(vec![3])));
        assert!(matches!(name(&[None, length, ptr, length, truth]), Err(NoOverload::Impossible(_))));
    });
}

#[test]
fn the_data_layout_decides_sizes_and_offsets() {
    with_module(r#"target datalayout = "p3:32:32-i64:32-A5""#, |_, host| {
        let pair = Type::tuple(vec![Type::int(8), Type::int(64)]);
        assert_eq!(host.layout(&pair), Some(Layout { stored: Some(12), alignment: 4 }));
        assert_eq!(host.layout(&Type::void()), None);
        assert_eq!((host.offset(&pair, 1), host.index_bits(3), host.stack_space()), (Some(4), Some(32), 5));
    });
}

#[test]
fn an_empty_list_of_kernels_is_not_a_missing_one() {
    let text = "define void @f() { ret void }\n!some = !{!0}\n!none = !{}\n!0 = !{ptr @f, i32 1}";
    with_module(text, |module, host| {
        let lists = ["some", "none", "missing"].map(|name| host.listed_functions(name));
        assert_eq!(lists, [module.named("f").map(|it| vec![it]), Some(vec![]), None]);
    });
}

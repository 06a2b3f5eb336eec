use insta::assert_snapshot;

use super::{body, run};

const DROP: &str = "effects @new = allocates\n@sink(_) => erase";

/// A function that builds an object, may do more, and then hands the object to `@sink`.
#[track_caller]
fn built(definitions: &str, more: &str) -> String {
    let head = "declare ptr @new()\ndeclare void @sink(ptr)\ndeclare void @unknown(ptr)";
    let function = format!(
        "define void @f(ptr %out, i1 %c) {{\nentry:\n%o = call ptr @new()\n{more}\ncall void @sink(ptr %o)\nret void\n}}"
    );
    run(DROP, &[head, definitions, &function].join("\n"))
}

#[test]
fn objects_that_point_at_each_other_go() {
    let more = "%inner = call ptr @new()\n%field = getelementptr i8, ptr %o, i64 8
        store atomic ptr %inner, ptr %field release, align 8\nstore ptr %o, ptr %inner";
    assert_snapshot!(built("", more), @r"
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      ret void
    }
    ");
}

#[test]
fn an_object_that_is_read_or_escapes_stays() {
    assert_snapshot!(built("", "store i8 1, ptr %o\n%v = load i8, ptr %o\nstore i8 %v, ptr %out"), @r"
    declare ptr @new()
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      %o = call ptr @new()
      store i8 1, ptr %o, align 1
      %v = load i8, ptr %o, align 1
      store i8 %v, ptr %out, align 1
      ret void
    }
    ");
    assert_snapshot!(built("", "store i8 1, ptr %o\nstore ptr %o, ptr %out"), @r"
    declare ptr @new()
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      %o = call ptr @new()
      store i8 1, ptr %o, align 1
      store ptr %o, ptr %out, align 8
      ret void
    }
    ");
    assert_snapshot!(built("", "store volatile i8 1, ptr %o"), @r"
    declare ptr @new()
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      %o = call ptr @new()
      store volatile i8 1, ptr %o, align 1
      ret void
    }
    ");
}

#[test]
fn a_store_that_may_reach_other_memory_stays() {
    assert_snapshot!(built("", "%either = select i1 %c, ptr %o, ptr %out\nstore i8 1, ptr %either"), @r"
    declare ptr @new()
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      %o = call ptr @new()
      %either = select i1 %c, ptr %o, ptr %out
      store i8 1, ptr %either, align 1
      ret void
    }
    ");
    assert_snapshot!(built("", "store ptr %out, ptr %o\n%back = load ptr, ptr %o\nstore i8 1, ptr %back"), @r"
    declare ptr @new()
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      %o = call ptr @new()
      store ptr %out, ptr %o, align 8
      %back = load ptr, ptr %o, align 8
      store i8 1, ptr %back, align 1
      ret void
    }
    ");
}

#[test]
fn a_constructor_goes_with_its_object() {
    let definitions = "define internal ptr @box() {\n%b = call ptr @new()\nstore i8 1, ptr %b\nret ptr %b\n}
        define internal void @fill(ptr %to) {\n%b = call ptr @box()\nstore ptr %b, ptr %to\nret void\n}";
    assert_snapshot!(built(definitions, "call void @fill(ptr %o)"), @r"
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      ret void
    }
    ");
}

#[test]
fn a_constructor_that_may_do_more_stays() {
    let stays = |linkage: &str, body: &str| {
        let definition = format!("define {linkage} void @fill(ptr %to) {{\nstart:\n{body}\n}}");
        built(&definition, "call void @fill(ptr %o)").contains("call void @fill(ptr %o)")
    };
    assert!(!stays("", "store i8 1, ptr %to\nret void"));
    assert!(stays("linkonce_odr", "store i8 1, ptr %to\nret void"));
    assert!(stays("", "br label %spin\nspin:\nbr label %spin"));
    assert!(stays("", "unreachable"));
    assert!(stays("", "call void @fill(ptr %to)\nret void"));
    assert!(stays("", "call void @unknown(ptr %to)\nret void"));
    assert!(stays("", "%far = load ptr, ptr %to\nstore i8 1, ptr %far\nret void"));
}

#[test]
fn attributes_give_the_effects_of_a_declaration() {
    let definitions = "declare void @set(ptr, ptr readonly) memory(argmem: readwrite) nounwind willreturn
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)";
    assert_snapshot!(built(definitions, "call void @set(ptr %o, ptr %out)\ncall void @llvm.memset.p0.i64(ptr %o, i8 0, i64 8, i1 false)"), @r"
    declare void @unknown(ptr)
    define void @f(ptr %out, i1 %c) {
    entry:
      ret void
    }
    ");
    assert!(
        built(definitions, "call void @llvm.memset.p0.i64(ptr %o, i8 0, i64 8, i1 true)")
            .contains("call void @llvm.memset")
    );
}

#[test]
fn code_that_was_dead_before_stays() {
    let text = "%slot = alloca i32, align 4\nstore i32 %x, ptr %slot, align 4\n%a = add i32 %x, 1\n%idle = mul i32 %a, %a
        %b = freeze i32 %a\ncall void (...) @use(i32 %b)";
    assert_snapshot!(body("freeze(_) => 0", "i32 %x", text), @r"
    %slot = alloca i32, align 4
    store i32 %x, ptr %slot, align 4
    %a = add i32 %x, 1
    %idle = mul i32 %a, %a
    use(i32 0)
    ");
}

#[test]
fn a_cycle_of_phis_goes() {
    let text = "entry:\nbr label %loop\nloop:\n%i = phi i32 [0, %entry], [%j, %loop]\n%j = add i32 %i, 1
        br i1 %c, label %loop, label %done\ndone:\n%last = freeze i32 %j\ncall void (...) @use(i32 %last)";
    assert_snapshot!(body("freeze(_) => 0", "i1 %c", text), @r"
    entry:
    br label %loop
    loop:
    br i1 %c, label %loop, label %done
    done:
    use(i32 0)
    ");
}

#[test]
fn orphaned_functions_go_unless_something_else_holds_them() {
    let module = "@table = global ptr @held\ndeclare void @idle()
        define internal void @ping() {\ncall void @pong()\nret void\n}
        define internal void @pong() {\ncall void @ping()\nret void\n}
        define internal void @held() {\nret void\n}
        define void @public() {\nret void\n}
        define void @f() {\nfence acquire\ncall void @ping()\ncall void @held()\ncall void @public()\nret void\n}";
    assert_snapshot!(run("fence => ret undef", module), @r"
    @table = global ptr @held
    declare void @idle()
    define internal void @held() {
      ret void
    }
    define void @public() {
      ret void
    }
    define void @f() {
      ret void
    }
    ");
}

//! A large library is rewritten in parts, and the result is that of a run on the whole.

use gpufix_rewrite::{Format, Rewriter};

/// 300 kernels, each with a callee that traps. The first two share one more.
fn library() -> String {
    let padding = "store volatile i8 0, ptr %p\n".repeat(100);
    let pair = |n| {
        let shared = if n < 2 { "call void @shared()" } else { "" };
        format!(
            "define internal void @fail{n}() {{\ncall void @llvm.trap()\nunreachable\n}}
             define float @k{n}(ptr %p, float %x, i1 %c) {{
               {padding}%wide = load double, ptr %p\nbr i1 %c, label %bad, label %good
               bad:\n{shared}\ncall void @fail{n}()\nunreachable
               good:\n%y = call float @llvm.fabs.f32(float %x)\nret float %y
             }}\n"
        )
    };
    let shared = "define internal void @shared() {\ncall void @llvm.trap()\nret void\n}";
    let declarations = "declare void @llvm.trap()\ndeclare float @llvm.fabs.f32(float)";
    [(0..300).map(pair).collect(), shared.into(), declarations.to_owned()].join("\n")
}

#[test]
fn parts_add_up_to_the_whole() {
    let builder = Rewriter::builder().patterns("metal.pat").allow_illegal(true);
    // A run with fuel is never divided.
    let [parts, whole] = [builder.clone(), builder.fuel(u64::MAX)].map(|builder| {
        builder.build().unwrap().rewrite("in.ll", library().as_bytes(), Format::Text).unwrap()
    });
    let text = String::from_utf8_lossy(parts.bytes());
    assert!(
        !text.contains("llvm.") && !text.contains("@shared") && parts.warnings()[0].contains("and 290 more")
    );
    assert_eq!((parts.fired(), parts.warnings()), (whole.fired(), whole.warnings()));
    assert!(parts.bytes() == whole.bytes());
}

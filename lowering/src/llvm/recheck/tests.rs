//! The shim's recheck, beside LLVM's verifier.

use dsl::Op;
use engine::Host;
use engine::ir::Module;

use crate::llvm::tests::{instructions, with_module};
use crate::llvm::verifier;

const LOOP: &str = "
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @g(i32)
define i32 @f(i32 %n, i64 %wide) {
entry:
  %first = call i32 @llvm.ctlz.i32(i32 %n, i1 false)
  %is_zero = icmp eq i32 %first, 0
  br i1 %is_zero, label %done, label %loop
loop:
  %i = phi i32 [%first, %entry], [%next, %loop], [%next, %loop]
  %step = call i32 @g(i32 %i)
  %next = add i32 %i, %step
  switch i32 %next, label %loop [i32 1, label %loop  i32 9, label %last]
last:
  %narrow = trunc i64 %wide to i32
  br label %done
done:
  %result = phi i32 [%n, %entry], [%narrow, %last]
  ret i32 %result
}";

#[test]
fn a_recheck_agrees_with_the_verifier_on_every_change_of_one_operand() {
    with_module(LOOP, |module, host| {
        let function = host.handle(module.named("f").unwrap());
        let operands = Vec::from_iter(instructions(module).into_iter().flat_map(|it| module.operands(it)));
        let is_block = |value| module.type_id(value) == Module::LABEL;
        let mut verdicts = [0, 0];
        for instruction in instructions(module) {
            let own = Vec::from_iter(module.operands(instruction));
            for (place, &old) in own.iter().enumerate().filter(|(_, it)| !module.is_function(**it)) {
                let entry = module.first_child(module.function_of(instruction));
                for new in operands.iter().copied().chain(entry) {
                    // LLVM's headers assert the types of a phi's entries.
                    let must_fit = is_block(new) || is_block(old) || module.op(instruction) == Some(Op::Phi);
                    if module.is_function(new) || must_fit && module.type_id(new) != module.type_id(old) {
                        continue;
                    }
                    let (handle, mut changed) = (host.handle(instruction), own.clone());
                    changed[place] = new;
                    handle.set_operands(&Vec::from_iter(changed.iter().map(|&it| host.handle(it))));
                    let is_valid = verifier::function(function).is_ok();
                    assert_eq!(function.is_still_valid(&[handle]), is_valid, "{}", host.print(module));
                    verdicts[usize::from(is_valid)] += 1;
                    handle.set_operands(&Vec::from_iter(own.iter().map(|&it| host.handle(it))));
                }
            }
        }
        assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
    });
}

#[test]
fn a_recheck_leaves_to_the_verifier_what_depends_on_its_surroundings() {
    let is_settled = |header: &str, body: &str| {
        let text = format!(
            "declare i32 @g(i32, ptr)
            declare void @llvm.trap()
            declare void @llvm.localescape(...)
            declare token @llvm.experimental.convergence.anchor()
            define i32 @f(i32 %x, ptr %p) {header} {{\n{body}\nret i32 %r\n}}"
        );
        let mut is_settled = false;
        with_module(&text, |module, host| {
            let first = host.handle(instructions(module)[0]);
            is_settled = host.handle(module.named("f").unwrap()).is_still_valid(&[first]);
        });
        is_settled
    };
    let sum = "%r = add i32 %x, 1\n";
    assert!(is_settled("", &format!("{sum} store i32 %r, ptr %p")));
    assert!(!is_settled("personality ptr @g", sum));
    for body in [
        "%r = load i32, ptr %p",
        &format!("call void @llvm.trap()\n{sum}"),
        &format!("{sum} call void (...) @llvm.localescape()"),
        &format!("{sum} %t = call token @llvm.experimental.convergence.anchor()"),
        "%y = add i32 %x, 1\n%r = musttail call i32 @g(i32 %y, ptr %p)",
    ] {
        assert!(!is_settled("", body), "{body}");
    }
}

//! Users' rules. `llc` must accept each result.

use insta::assert_snapshot;

use super::function;
use crate::sandbox::Sandbox;

/// The lines that the rules remove and add, or else their error.
fn rewrite(header: &str, rules: &str, body: &str) -> String {
    let (sandbox, input) = (Sandbox::new(), function(header, body));
    sandbox.write("in.mir", &input).write("test.pat", format!("level machine\n{rules}\n"));
    let done = sandbox.rewrite("--patterns test.pat in.mir");
    if done.status != Some(0) {
        return done.stderr.lines().next().unwrap().into();
    }
    sandbox.write("out.mir", &done.stdout);
    sandbox.succeed("llc -mcpu=gfx90a -run-pass=none -verify-machineinstrs out.mir -o again.mir");
    let diff = similar::TextDiff::from_lines(&input, &done.stdout);
    let changes = diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
    let changes: String =
        changes.map(|change| format!("{} {}", change.tag(), change.value().trim_start())).collect();
    if changes.is_empty() { "unchanged".into() } else { changes }
}

/// One generic block, in which `%0` and `%1` are `s32` and `%2` is `p1`, and whose result is `%9`.
fn generic(rules: &str, body: &str) -> String {
    let start = "bb.0:\n%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(p1) = COPY $vgpr2_vgpr3";
    rewrite(
        "",
        rules,
        &format!("{start}\n{body}\nS_ENDPGM 0, implicit %0, implicit %1, implicit %2, implicit %9"),
    )
}

/// One selected block, in which `%0` is scalar, and whose result is `%9`.
fn selected(rules: &str, body: &str) -> String {
    rewrite(
        "",
        rules,
        &format!("bb.0:\n%0:sreg_32 = COPY $sgpr0\n{body}\nS_ENDPGM 0, implicit %0, implicit %9"),
    )
}

/// A generic diamond whose condition is the constant `%1`.
fn diamond(rules: &str) -> String {
    let body = "bb.0:
        successors: %bb.1(0x30000000), %bb.2(0x50000000)
        liveins: $vgpr0
        %0:_(s32) = COPY $vgpr0
        %1:_(s1) = G_CONSTANT i1 true
        G_BRCOND %1(s1), %bb.2
        G_BR %bb.1
        bb.1:
        %2:_(s32) = G_CONSTANT i32 5
        G_BR %bb.3
        bb.2:
        %3:_(s32) = G_FREEZE %0
        bb.3:
        %4:_(s32) = G_PHI %2(s32), %bb.1, %3(s32), %bb.2
        %5:_(s32) = G_PHI %0(s32), %bb.1, %0(s32), %bb.2
        bb.4:
        S_ENDPGM 0, implicit %4, implicit %5";
    rewrite("tracksRegLiveness: true", rules, body)
}

#[test]
fn nested_match_in_either_order_with_a_new_register() {
    let rule = "G_MUL[..f](%x, G_CONSTANT(C)) where power_of_two(C) => G_SHL[..f](%x, G_CONSTANT({log2(C)}))";
    assert_snapshot!(generic(rule, "%3:_(s32) = G_CONSTANT i32 8\n%9:_(s32) = nuw G_MUL %3, %0 ; eight"), @r"
    - %3:_(s32) = G_CONSTANT i32 8
    - %9:_(s32) = nuw G_MUL %3, %0 ; eight
    + %10:_(s32) = G_CONSTANT i32 3
    + %9:_(s32) = nuw G_SHL %0, %10
    ");
}

#[test]
fn types_and_flags_select() {
    let body = "%3:_(s32) = nsw G_ADD %0, %1\n%4:_(s32) = G_ADD %3, %1
        %5:_(s64) = G_ZEXT %4\n%9:_(s64) = nsw G_ADD %5, %5";
    assert_snapshot!(generic("G_ADD[nsw](%a, %b): s32 => G_SUB(%a, G_SUB(G_CONSTANT(0), %b))", body), @r"
    - %3:_(s32) = nsw G_ADD %0, %1
    + %10:_(s32) = G_CONSTANT i32 0
    + %11:_(s32) = G_SUB %10, %1
    + %3:_(s32) = G_SUB %0, %11
    ");
}

#[test]
fn written_and_inferred_types() {
    let rule = "G_FADD(%a: s32, %b) => G_FPTRUNC(G_FMA[fast](G_FPEXT(%a): s64, G_FCONSTANT(1.5): s64, G_FPEXT(%b): s64))";
    assert_snapshot!(generic(rule, "%9:_(s32) = G_FADD %0, %1"), @r"
    - %9:_(s32) = G_FADD %0, %1
    + %10:_(s64) = G_FPEXT %0
    + %11:_(s64) = G_FCONSTANT double 0x3FF8000000000000
    + %12:_(s64) = G_FPEXT %1
    + %13:_(s64) = nnan ninf nsz arcp contract afn reassoc G_FMA %10, %11, %12
    + %9:_(s32) = G_FPTRUNC %13
    ");
}

#[test]
fn predicates_and_intrinsics() {
    let rules = "G_ICMP(intpred(ugt), %a, G_CONSTANT(0)) => G_ICMP(intpred(ne), %a, G_CONSTANT(0))
G_INTRINSIC(intrinsic(@llvm.amdgcn.rcp), %x) => G_FDIV(G_FCONSTANT(1.0), %x)";
    let body = "%3:_(s32) = G_CONSTANT i32 0\n%4:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), %0(s32)
        %9:_(s1) = G_ICMP intpred(ugt), %4(s32), %3";
    assert_snapshot!(generic(rules, body), @r"
    - %3:_(s32) = G_CONSTANT i32 0
    - %4:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), %0(s32)
    - %9:_(s1) = G_ICMP intpred(ugt), %4(s32), %3
    + %11:_(s32) = G_FCONSTANT float 0x3FF0000000000000
    + %4:_(s32) = G_FDIV %11, %0(s32)
    + %10:_(s32) = G_CONSTANT i32 0
    + %9:_(s1) = G_ICMP intpred(ne), %4(s32), %10
    ");
}

#[test]
fn a_value_replaces_the_root_in_users_and_debug_instructions() {
    let body = "%3:_(s32) = G_CONSTANT i32 0\nDBG_PHI %3(s32), 1\n%4:_(s32) = G_OR %0, %3\nDBG_PHI %4(s32), 2
        %9:_(s32) = G_ADD killed %4, %1";
    assert_snapshot!(generic("G_OR(%x, G_CONSTANT(0)) => %x", body), @r"
    - %3:_(s32) = G_CONSTANT i32 0
    - DBG_PHI %3(s32), 1
    - %4:_(s32) = G_OR %0, %3
    - DBG_PHI %4(s32), 2
    - %9:_(s32) = G_ADD killed %4, %1
    + DBG_PHI $noreg, 1
    + DBG_PHI %0(s32), 2
    + %9:_(s32) = G_ADD %0, %1
    ");
}

#[test]
fn a_physical_register_is_not_carried_past_a_write() {
    let body = "$vgpr0 = COPY %1\n%9:_(s32) = G_FREEZE %0";
    assert_eq!(generic("COPY(%x) => %x\nG_FREEZE(COPY(%r)) => COPY(%r)", body), "unchanged");
    assert_snapshot!(generic("G_FREEZE(COPY($vgpr0)) => COPY($vgpr7)", body), @r"
    - %9:_(s32) = G_FREEZE %0
    + %9:_(s32) = COPY $vgpr7
    ");
}

#[test]
fn cleanup_takes_plain_loads_and_spares_effects() {
    let body = "%3:_(s32) = G_LOAD %2 :: (load (s32), addrspace 1)\n%4:_(s32) = G_LOAD %2 :: (volatile load (s32), addrspace 1)
        %5:_(s32) = G_LOAD %2 :: (load acquire (s32), addrspace 1)\n%6:_(s32) = G_FREEZE %0\n%9:_(s32) = G_FMA %3, %4, %5";
    assert_snapshot!(generic("G_FMA(..) => G_IMPLICIT_DEF()", body), @r"
    - %3:_(s32) = G_LOAD %2 :: (load (s32), addrspace 1)
    - %9:_(s32) = G_FMA %3, %4, %5
    + %9:_(s32) = G_IMPLICIT_DEF
    ");
}

#[test]
fn memory_operands_follow_the_access() {
    let body = "%3:_(s8) = G_LOAD %2 :: (load (s8), addrspace 1)\n%9:_(s32) = G_ZEXT %3";
    assert_snapshot!(generic("G_ZEXT(G_LOAD(%p)) => G_ZEXTLOAD(%p)", body), @r"
    - %3:_(s8) = G_LOAD %2 :: (load (s8), addrspace 1)
    - %9:_(s32) = G_ZEXT %3
    + %9:_(s32) = G_ZEXTLOAD %2 :: (load (s8), addrspace 1)
    ");
    assert_snapshot!(generic("G_ZEXT(_) => G_LOAD(G_IMPLICIT_DEF(): p1)", body), @"error: the rule at test.pat:2 cannot be applied: `G_LOAD` needs a memory operand, and nothing in the match has one");
}

#[test]
fn several_results() {
    let body = "%3:_(s32), %4:_(s1) = G_UADDO %0, %1\n%5:_(s32), %6:_(s1) = G_UADDO %3, %1\n%9:_(s32) = G_SELECT %6, %5, %0";
    assert_snapshot!(generic("G_UADDO(%a, %b) => G_ADD(%a, %b)", body), @r"
    - %3:_(s32), %4:_(s1) = G_UADDO %0, %1
    + %3:_(s32) = G_ADD %0, %1
    ");
    assert_snapshot!(generic("G_UADDO(%a, %b) => G_SADDO(%a, %b)", body), @r"
    - %3:_(s32), %4:_(s1) = G_UADDO %0, %1
    - %5:_(s32), %6:_(s1) = G_UADDO %3, %1
    + %3:_(s32), %4:_(s1) = G_SADDO %0, %1
    + %5:_(s32), %6:_(s1) = G_SADDO %3, %1
    ");
    assert_snapshot!(generic("G_SELECT(_, _, %x) => %x", body), @r"
    - %3:_(s32), %4:_(s1) = G_UADDO %0, %1
    - %5:_(s32), %6:_(s1) = G_UADDO %3, %1
    - %9:_(s32) = G_SELECT %6, %5, %0
    - S_ENDPGM 0, implicit %0, implicit %1, implicit %2, implicit %9
    + S_ENDPGM 0, implicit %0, implicit %1, implicit %2, implicit %0
    ");
}

#[test]
fn a_new_register_is_in_the_bank_of_the_root() {
    let body = "bb.0:\n%0:vgpr(s32) = COPY $vgpr0\n%1:vgpr(s32) = G_FABS %0\nS_ENDPGM 0, implicit %1";
    let rule = "G_FABS(%x) => G_AND(%x, G_CONSTANT(0x7fffffff))";
    assert_snapshot!(rewrite("legalized: true\nregBankSelected: true", rule, body), @r"
    - %1:vgpr(s32) = G_FABS %0
    + %2:vgpr(s32) = G_CONSTANT i32 2147483647
    + %1:vgpr(s32) = G_AND %0, %2
    ");
}

#[test]
fn classes_and_implicit_operands() {
    let rule = "S_NOT_B32(%x): sreg_32 => V_READFIRSTLANE_B32(V_NOT_B32_e32(%x): vgpr_32): sreg_32_xm0";
    assert_snapshot!(selected(rule, "%9:sreg_32 = S_NOT_B32 %0, implicit-def dead $scc"), @r"
    - %9:sreg_32 = S_NOT_B32 %0, implicit-def dead $scc
    + %10:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec
    + %11:sreg_32_xm0 = V_READFIRSTLANE_B32 %10, implicit $exec
    + %9:sreg_32 = COPY %11
    ");
    assert_snapshot!(selected("S_BREV_B32(%x) => S_NOT_B32(%x)", "%9:sreg_32 = S_BREV_B32 %0"), @r"
    - %9:sreg_32 = S_BREV_B32 %0
    + %9:sreg_32 = S_NOT_B32 %0, implicit-def dead $scc
    ");
}

#[test]
fn a_live_condition_is_neither_lost_nor_overwritten() {
    let body = "%1:sreg_32 = S_ADD_I32 %0, 0, implicit-def $scc\n%2:sreg_32 = S_BREV_B32 %1
        %9:sreg_32 = S_CSELECT_B32 %2, 1, implicit $scc";
    assert_eq!(selected("S_ADD_I32(%x, 0) => %x\nS_BREV_B32(%x) => S_NOT_B32(%x)", body), "unchanged");
    assert_snapshot!(selected("S_ADD_I32(%x, 0) => S_SUB_I32(%x, 0)", body), @r"
    - %1:sreg_32 = S_ADD_I32 %0, 0, implicit-def $scc
    + %1:sreg_32 = S_SUB_I32 %0, 0, implicit-def $scc
    ");
    assert_snapshot!(selected("S_BREV_B32(_) => S_MOV_B32(-1)", body), @r"
    - %2:sreg_32 = S_BREV_B32 %1
    + %2:sreg_32 = S_MOV_B32 -1
    ");
}

#[test]
fn a_condition_may_be_live_in_a_successor() {
    let rule = "S_BREV_B32(%x) => S_NOT_B32(%x)";
    let body = |live: &str| {
        format!(
            "bb.0:\n%0:sreg_32 = S_BREV_B32 1\nS_CMP_EQ_U32 %0, 0, implicit-def $scc\n%1:sreg_32 = S_BREV_B32 %0\nbb.1:\n{live}\nS_ENDPGM 0, implicit %1"
        )
    };
    let count = |header, live| rewrite(header, rule, &body(live)).matches("S_NOT_B32").count();
    assert_eq!(count("tracksRegLiveness: true", ""), 2);
    assert_eq!(count("tracksRegLiveness: true", "liveins: $scc"), 1);
    assert_eq!(count("", ""), 1);
}

#[test]
fn a_last_use_moves() {
    let body = "%1:sreg_32 = S_MOV_B32 3\n%2:sreg_32 = S_BREV_B32 killed %1\nS_NOP 0, implicit %2\n%9:sreg_32 = S_BREV_B32 killed %2";
    assert_snapshot!(selected("S_BREV_B32(S_BREV_B32(%x)) => %x", body), @r"
    - %2:sreg_32 = S_BREV_B32 killed %1
    + %2:sreg_32 = S_BREV_B32 %1
    - %9:sreg_32 = S_BREV_B32 killed %2
    - S_ENDPGM 0, implicit %0, implicit %9
    + S_ENDPGM 0, implicit %0, implicit %1
    ");
}

#[test]
fn subregisters_are_not_looked_through() {
    let body = "%1:sreg_64 = S_MOV_B64 1\n%2:sreg_64 = S_BREV_B64 %1\n%9:sreg_32 = S_BREV_B32 %2.sub1";
    assert_eq!(selected("S_BREV_B32(S_BREV_B64(_)) => S_MOV_B32(0)", body), "unchanged");
    assert_snapshot!(selected("S_BREV_B64(%x) => %x", body), @r"
    - %2:sreg_64 = S_BREV_B64 %1
    - %9:sreg_32 = S_BREV_B32 %2.sub1
    + %9:sreg_32 = S_BREV_B32 %1.sub1
    ");
    assert_snapshot!(selected("S_BREV_B32(_) => S_MOV_B32(0)", body), @r"
    - %1:sreg_64 = S_MOV_B64 1
    - %2:sreg_64 = S_BREV_B64 %1
    - %9:sreg_32 = S_BREV_B32 %2.sub1
    + %9:sreg_32 = S_MOV_B32 0
    ");
}

#[cfg(feature = "llvm22")]
#[test]
fn after_allocation_and_in_bundles() {
    let body = "bb.0:\nBUNDLE implicit-def $vgpr0, implicit $exec {\nS_NOP 1\nrenamable $vgpr0 = V_MOV_B32_e32 0, implicit $exec\n}
        S_ENDPGM 0, implicit killed $vgpr0";
    let allocated = |rules| rewrite("noVRegs: true", rules, body);
    assert_snapshot!(allocated("V_MOV_B32_e32(..) where !precedes(S_NOP(..)) => V_MOV_B32_e32(..); S_NOP(7)\nS_NOP(1) => erase"), @r"
    - S_NOP 1
    - renamable $vgpr0 = V_MOV_B32_e32 0, implicit $exec
    + renamable $vgpr0 = V_MOV_B32_e32 0, implicit $exec
    + S_NOP 7
    ");
    assert_snapshot!(allocated("V_MOV_B32_e32(0) => V_NOT_B32_e32(S_MOV_B32(-1): sreg_32)"), @"error: the rule at test.pat:2 cannot be applied: registers have been allocated, so there is none for the result of `S_MOV_B32`");
    assert_snapshot!(allocated("BUNDLE(..) => erase"), @"error: the rule at test.pat:2 cannot be applied: the root opens a bundle; only the instructions in the braces can be rewritten");
}

#[test]
fn a_branch_drops_edges_phi_operands_and_cut_off_blocks() {
    assert_snapshot!(diamond("G_BRCOND(G_CONSTANT(true), ^taken) => br ^taken"), @r"
    - successors: %bb.1(0x30000000), %bb.2(0x50000000)
    + successors: %bb.2(0x50000000)
    - %1:_(s1) = G_CONSTANT i1 true
    - G_BRCOND %1(s1), %bb.2
    - G_BR %bb.1
    + G_BR %bb.2
    - %2:_(s32) = G_CONSTANT i32 5
    - G_BR %bb.3
    + successors:
    - %4:_(s32) = G_PHI %2(s32), %bb.1, %3(s32), %bb.2
    - %5:_(s32) = G_PHI %0(s32), %bb.1, %0(s32), %bb.2
    + %4:_(s32) = G_PHI %3(s32), %bb.2
    + %5:_(s32) = G_PHI %0(s32), %bb.2
    ");
}

#[test]
fn an_erased_branch_loses_its_edge() {
    assert_snapshot!(diamond("G_BRCOND(..) => erase"), @r"
    - successors: %bb.1(0x30000000), %bb.2(0x50000000)
    + successors: %bb.1(0x30000000)
    - %1:_(s1) = G_CONSTANT i1 true
    - G_BRCOND %1(s1), %bb.2
    - %3:_(s32) = G_FREEZE %0
    + successors:
    - %4:_(s32) = G_PHI %2(s32), %bb.1, %3(s32), %bb.2
    - %5:_(s32) = G_PHI %0(s32), %bb.1, %0(s32), %bb.2
    + %4:_(s32) = G_PHI %2(s32), %bb.1
    + %5:_(s32) = G_PHI %0(s32), %bb.1
    ");
}

#[test]
fn code_for_a_phi_goes_after_the_phis() {
    assert_snapshot!(diamond("G_PHI(%x, _, %x, _) => G_FNEG(G_FNEG(%x))"), @r"
    - %5:_(s32) = G_PHI %0(s32), %bb.1, %0(s32), %bb.2
    + %6:_(s32) = G_FNEG %0(s32)
    + %5:_(s32) = G_FNEG %6
    ");
}

#[test]
fn block_rules() {
    assert_snapshot!(diamond("edge[fallthrough](_, ^next) => br ^next"), @r"
    + G_BR %bb.3
    + G_BR %bb.4
    ");
    assert_snapshot!(diamond("block(^b) where starts_with(^b, G_FREEZE(_)) => erase"), @r"
    - %3:_(s32) = G_FREEZE %0
    + successors:
    - %4:_(s32) = G_PHI %2(s32), %bb.1, %3(s32), %bb.2
    - %5:_(s32) = G_PHI %0(s32), %bb.1, %0(s32), %bb.2
    + %4:_(s32) = G_PHI %2(s32), %bb.1
    + %5:_(s32) = G_PHI %0(s32), %bb.1
    ");
    assert_snapshot!(diamond("edge[branch] => erase"), @"error: the rule at test.pat:2 cannot be applied: a terminator names this successor, so rewrite the terminator");
}

#[test]
fn a_register_whose_block_is_erased_stays_defined() {
    let body = "bb.0:\nS_ENDPGM 0\nbb.1:\n%0:_(s32) = G_CONSTANT i32 1\nbb.2:\nS_ENDPGM 0, implicit %0";
    assert_snapshot!(rewrite("", "block(^b) where starts_with(^b, G_CONSTANT(_)) => erase", body), @r"
    + %0:_(s32) = G_IMPLICIT_DEF
    - %0:_(s32) = G_CONSTANT i32 1
    + successors:
    ");
}

#[test]
fn mistakes() {
    let rules = [
        "erase",
        "0",
        "G_SEXT(%x): s64",
        "G_UADDO(%x, %x)",
        "G_LOAD(%x)",
        "G_PHI(%x)",
        "COPY(address(@g))",
        "G_FREEZE(G_FREEZE(%x))",
    ];
    let errors =
        rules.map(|action| generic(&format!("rule r: G_FREEZE(%x) => {action}"), "%9:_(s32) = G_FREEZE %0"));
    assert_snapshot!(errors.join("\n"), @r"
    error: rule `r` cannot be applied: the value of the root is still used, so something must take its place
    error: rule `r` cannot be applied: only a register can replace the root, so build an instruction from this
    error: rule `r` cannot be applied: mismatched types: the root is `i32`, but this is `i64`
    error: rule `r` cannot be applied: `G_UADDO` has 2 results, so it can only replace a root that has as many
    error: rule `r` cannot be applied: `G_LOAD` needs a memory operand, and nothing in the match has one
    error: rule `r` cannot be applied: a phi can only replace a phi, and takes only values that are there already
    error: rule `r` cannot be applied: the module has nothing called `g`
    error: in.mir: the rules never stop rewriting @f
    ");
    assert_snapshot!(diamond("G_BR(^b) where !follows(S_NOP(_)) => S_NOP(0); br ^b"), @"error: the rule at test.pat:2 cannot be applied: this puts a terminator before an instruction that is none");
}

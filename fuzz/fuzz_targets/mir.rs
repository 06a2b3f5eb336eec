//! Any Machine IR is refused, or rewritten into something that is read again. With no rules it is unchanged.

#![no_main]

use std::sync::LazyLock;

use dsl::{NoImports, RuleSet, Source};
use lowering::{Format, Input, TableFile, Tables};

const START: &str = "--- |\n  target triple = \"toy\"\n...\n---\n";
const GENERIC: &str = include_str!("../../patterns/opcodes/generic.yaml");
const TABLE: &str = "{branch: S_BRANCH, terminators: [S_CBRANCH*], barriers: [S_ENDPGM], pure: [S_*_B32], \
                     implicit: {implicit-def $scc: [S_NOT_B32]}}";
const REPAIRS: &str = include_str!("../../patterns/machine.pat");
const EDITS: &str = "level machine
(G_FREEZE(%x) | COPY(%x) | PHI(%x, _)) => %x
G_PHI(%x, _) => G_FNEG(%x)
G_MUL(%x, G_CONSTANT(C)) => G_SHL(%x, G_CONSTANT({C}))
G_UADDO(%a, %b) => G_ADD(%a, %b)
G_ZEXT(G_LOAD(%p)) => G_ZEXTLOAD(%p)
G_BRCOND(_, ^taken) => br ^taken
S_CBRANCH_SCC1(_) => erase
S_BREV_B32(%x) => S_NOT_B32(S_MOV_B32(%x))
%r = G_FABS(_) where !precedes(G_FNEG(_)) => G_FNEG(%r)
S_NOP(0) => S_SLEEP(1); S_ENDPGM(0)";

static RULES: LazyLock<[RuleSet; 2]> = LazyLock::new(|| {
    [vec![], vec![Source::new("machine.pat", REPAIRS), Source::new("edits.pat", EDITS)]].map(|files| {
        dsl::compile(files, &mut NoImports).unwrap_or_else(|errors| panic!("{}", errors.render(false)))
    })
});

/// `None` if a rule cannot be applied.
fn rewrite(rules: &RuleSet, bytes: &[u8]) -> Result<Option<Vec<u8>>, lowering::Error> {
    let file = |name: &str, text: &'static str| TableFile {
        path: name.into(),
        architecture: name.into(),
        text: text.into(),
    };
    let tables = Tables { files: vec![file("toy", TABLE), file("generic", GENERIC)], chosen: None };
    lowering::open(&Input { name: "fuzz.mir", bytes, is_last: false }, &tables, &[], None, |module, document| {
        engine::run(rules, &[], &Default::default(), &Default::default(), module, document).ok()?;
        document.write(Format::Text).ok()
    })
}

libfuzzer_sys::fuzz_target!(|functions: &[u8]| {
    let input = [START.as_bytes(), functions].concat();
    let Ok(copy) = rewrite(&RULES[0], &input) else { return };
    assert_eq!(copy.as_ref(), Some(&input));
    if let Some(output) = rewrite(&RULES[1], &input).unwrap() {
        rewrite(&RULES[0], &output).unwrap();
    }
});

//! Generated rules on generated modules, with the properties that need no run of the module.

#![no_main]

// What only serves to run a case is unused here.
#[allow(dead_code)]
#[path = "../../tests/it/generated/case/mod.rs"]
mod case;
#[path = "../../tests/it/compared.rs"]
mod compared;

use case::{Case, properties};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((kind, choices)) = input.split_first() else { return };
    let is_mutant = kind % 2 == 1;
    let case = if is_mutant { Case::mutant(choices) } else { Case::new(choices, 0) };
    if std::env::var_os("GPUFIX_SHOW").is_some() {
        eprintln!("{case}");
    }
    let violation =
        if is_mutant { properties::of_any_rules(&case).err() } else { properties::of_right_rules(&case).err() };
    if let Some(why) = violation {
        panic!("{case}--- failure\n{why}");
    }
});

//! Picks the overload of an intrinsic for a call whose types are not all known.

use dsl::{Symbol, Type};
use engine::ir::{Module, Signature, TypeId};

use super::{Llvm, shim, version};

/// How many combinations of types are tried.
const MAX_GUESSES: usize = 4096;

impl Llvm<'_> {
    /// `known` is the result's type, then the operands'.
    pub(super) fn overload(
        &mut self,
        module: &mut Module,
        name: &str,
        known: &[Option<TypeId>],
    ) -> Result<(Symbol, Signature), String> {
        let base = unsafe { shim::gpufix_intrinsic_base(name.into()) }.read();
        if base.is_empty() {
            return Err(format!("LLVM {} has no intrinsic `@{name}`", version().0));
        }
        let only = unsafe { shim::gpufix_intrinsic_type(self.raw, name.into()) };
        if !only.is_null() {
            return Ok((base.into(), self.types.import_signature(module, only)));
        }
        // An overload's other types nearly always repeat one that is known, or are one of a few.
        let mut guesses: Vec<_> = known.iter().flatten().copied().collect();
        let conditions: Vec<_> = guesses.iter().map(|&ty| module[ty].with_scalar(Type::int(1))).collect();
        let usual = [Type::void(), Type::int(32), Type::int(64), Type::int(1), Type::int(8), Type::ptr(0)];
        for ty in usual.iter().chain(&conditions).map(|ty| module.intern_type(ty)) {
            guesses.extend((!guesses.contains(&ty)).then_some(ty));
        }
        let unknown = known.iter().filter(|ty| ty.is_none()).count() as u32;
        for mut number in 0..guesses.len().saturating_pow(unknown).min(MAX_GUESSES) {
            let mut guess = || {
                let digit = number % guesses.len();
                number /= guesses.len();
                guesses[digit]
            };
            let types: Vec<_> = known.iter().map(|ty| ty.unwrap_or_else(&mut guess)).collect();
            let signature = Signature { result: types[0], parameters: types[1..].into(), variadic: false };
            if signature.parameters.contains(&Module::VOID) {
                continue;
            }
            let raw = self.types.export_signature(module, &signature);
            let (exists, full) =
                shim::text(|sink| unsafe { shim::gpufix_overload(self.raw, name.into(), raw, sink) });
            if exists && (name == base || name == full) {
                return Ok((full.into(), signature));
            }
        }
        let shown: Vec<_> =
            known.iter().map(|ty| ty.map_or("_".into(), |ty| module[ty].to_string())).collect();
        Err(format!("`@{name}` has no overload of the type `{} ({})`", shown[0], shown[1..].join(", ")))
    }
}

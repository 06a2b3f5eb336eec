//! Picks the overload of an intrinsic for a call whose types are not all known.

use dsl::Type;
use engine::ir::{Module, Signature, TypeId};
use engine::{NoOverload, Overload};
use rustc_hash::FxHashMap;

use super::{Llvm, shim, version};

/// How many combinations of types are tried.
const MAX_GUESSES: usize = 4096;

/// By name and known types.
pub(super) type Overloads = FxHashMap<(String, Vec<Option<TypeId>>), Result<Overload, NoOverload>>;

pub(super) fn base_name(name: &str) -> Option<String> {
    Some(shim::gpufix_intrinsic_base(name.into()).read()).filter(|base| !base.is_empty())
}

/// Every intrinsic of this LLVM, without type suffixes.
pub fn intrinsic_names() -> Vec<String> {
    (0..).map(|index| shim::gpufix_intrinsic_at(index).read()).take_while(|name| !name.is_empty()).collect()
}

/// The places whose type is overloaded, unknown, and the same as that of no known place.
fn open_places(base: &str, known: &[Option<TypeId>]) -> Vec<usize> {
    let overloaded = shim::overloaded_types(base, known.len());
    let fixed =
        known.iter().zip(&overloaded).filter(|(ty, _)| ty.is_some()).fold(0, |all, (_, bits)| all | bits);
    (0..known.len()).filter(|&place| overloaded[place] & !fixed != 0).collect()
}

impl Llvm<'_> {
    /// `known` is the result's type, then the operands'.
    pub(super) fn find_overload(
        &mut self,
        module: &mut Module,
        name: &str,
        known: &[Option<TypeId>],
    ) -> Result<Overload, NoOverload> {
        let lacking = || NoOverload::Impossible(format!("LLVM {} has no intrinsic `@{name}`", version().0));
        let base = base_name(name).ok_or_else(lacking)?;
        if let Some(only) = shim::gpufix_intrinsic_type(self.live, name.into()) {
            return Ok(Overload { name: base.into(), signature: self.types.import_signature(module, only) });
        }
        let open = open_places(&base, known);
        if name == base && !open.is_empty() {
            return Err(NoOverload::Open(open));
        }
        // The other types can be only one thing each. That nearly always repeats a known one or a suffix, or is usual.
        let mut guesses: Vec<_> = known.iter().flatten().copied().collect();
        let conditions: Vec<_> = guesses.iter().map(|&ty| module[ty].with_scalar(Type::int(1))).collect();
        let usual = [Type::void(), Type::int(32), Type::int(64), Type::int(1), Type::int(8), Type::ptr(0)];
        let suffixes: Vec<_> = name[base.len()..].split('.').filter_map(Type::demangle).collect();
        let elements: Vec<_> = guesses.iter().map(|&ty| module[ty].scalar().clone()).collect();
        for ty in
            usual.iter().chain(&conditions).chain(&suffixes).chain(&elements).map(|ty| module.intern_type(ty))
        {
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
            let (exists, full) = shim::text(|sink| shim::gpufix_overload(self.live, name.into(), raw, sink));
            if exists && (name == base || name == full) {
                return Ok(Overload { name: full.into(), signature });
            }
        }
        let shown: Vec<_> =
            known.iter().map(|ty| ty.map_or("_".into(), |ty| module[ty].to_string())).collect();
        let why = format!("`@{name}` has no overload of the type `{} ({})`", shown[0], shown[1..].join(", "));
        Err(NoOverload::Impossible(why))
    }
}

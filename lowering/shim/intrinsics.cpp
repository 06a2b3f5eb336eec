// The names and signatures of intrinsics.

#include "shim.h"
#include "versions.h"

using namespace llvm;

// The name without overload suffixes; empty if LLVM knows no such intrinsic.
extern "C" Text gpufix_intrinsic_base(Text name) {
  const Intrinsic::ID id =
      StringRef(name).starts_with("llvm.") ? intrinsicNamed(name) : Intrinsic::not_intrinsic;
  return id == Intrinsic::not_intrinsic ? StringRef() : Intrinsic::getBaseName(id);
}

// The type of an intrinsic that has only one; else null.
extern "C" FunctionType *gpufix_intrinsic_type(Module *module, Text name) {
  const Intrinsic::ID id = intrinsicNamed(name);
  return Intrinsic::isOverloaded(id) ? nullptr : Intrinsic::getType(module->getContext(), id);
}

// Whether an intrinsic has an overload of this type, and if so its full name.
extern "C" bool gpufix_overload(Module *module, Text name, FunctionType *type, Sink fullName) {
  const Intrinsic::ID id = intrinsicNamed(name);
  SmallVector<Intrinsic::IITDescriptor, 8> table;
  Intrinsic::getIntrinsicInfoTableEntries(id, table);
  ArrayRef<Intrinsic::IITDescriptor> rest = table;
  SmallVector<Type *, 4> overloads;
  if (Intrinsic::matchIntrinsicSignature(type, rest, overloads) != Intrinsic::MatchIntrinsicTypes_Match ||
      Intrinsic::matchIntrinsicVarArg(type->isVarArg(), rest))
    return false;
  fullName(Intrinsic::getName(id, overloads, module, type));
  return true;
}

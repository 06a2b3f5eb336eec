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

// The same of the intrinsic at this place among all; empty past the last.
extern "C" Text gpufix_intrinsic_at(size_t index) {
  return index + 1 < Intrinsic::num_intrinsics ? Intrinsic::getBaseName(index + 1) : StringRef();
}

// The type of an intrinsic that has only one; else null.
extern "C" FunctionType *gpufix_intrinsic_type(Module *module, Text name) {
  const Intrinsic::ID id = intrinsicNamed(name);
  return Intrinsic::isOverloaded(id) ? nullptr : Intrinsic::getType(module->getContext(), id);
}

// Takes one type off the front of a signature, and returns a bit for each overloaded type that it fixes.
static uint32_t takeType(ArrayRef<Intrinsic::IITDescriptor> &rest) {
  using Descriptor = Intrinsic::IITDescriptor;
  const Descriptor first = rest.front();
  rest = rest.drop_front();
  uint32_t fixed = 0;
  if (first.Kind == Descriptor::Argument)
    fixed = 1 << first.getArgumentNumber();
  else if (first.Kind == Descriptor::VecOfAnyPtrsToElt)
    fixed = 1 << first.getOverloadArgNumber();
  else if (first.Kind == Descriptor::Vector || first.Kind == Descriptor::SameVecWidthArgument)
    fixed = takeType(rest);
  for (unsigned field = 0; first.Kind == Descriptor::Struct && field < first.Struct_NumElements; ++field)
    fixed |= takeType(rest);
  return fixed;
}

// Sets those bits for the result of an intrinsic and for each operand, as far as there is room.
extern "C" void gpufix_overloaded_types(Text name, uint32_t *places, size_t room) {
  SmallVector<Intrinsic::IITDescriptor, 8> table;
  Intrinsic::getIntrinsicInfoTableEntries(intrinsicNamed(name), table);
  ArrayRef<Intrinsic::IITDescriptor> rest = table;
  for (size_t place = 0; place < room && !rest.empty(); ++place)
    places[place] = takeType(rest);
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

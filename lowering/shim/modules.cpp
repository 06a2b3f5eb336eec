// Writes a module, and answers questions about its constants and its data layout.

#include "shim.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"

using namespace llvm;

// The C API holds three copies of the bitcode at once, on top of the module.
extern "C" void gpufix_write_bitcode(Module *module, Sink out) {
  SmallString<0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(*module, stream);
  out(bitcode);
}

// The C string that a constant points at.
extern "C" bool gpufix_string(Module *module, Value *pointer, Sink text) {
  if (!pointer->getType()->isPointerTy())
    return false;
  const DataLayout &layout = module->getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  auto *global = dyn_cast<GlobalVariable>(pointer->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (!global || !global->isConstant() || !global->hasDefinitiveInitializer())
    return false;
  auto *array = dyn_cast<ConstantDataArray>(global->getInitializer());
  if (!array || !array->isString() || offset.uge(array->getNumElements()))
    return global->getInitializer()->isNullValue();
  text(array->getAsString().drop_front(offset.getZExtValue()).split('\0').first);
  return true;
}

extern "C" ConstantInt *gpufix_module_flag(Module *module, Text name) {
  return mdconst::dyn_extract_or_null<ConstantInt>(module->getModuleFlag(name));
}

extern "C" uint32_t gpufix_index_bits(Module *module, uint32_t addressSpace) {
  return module->getDataLayout().getIndexSizeInBits(addressSpace);
}

extern "C" bool gpufix_is_big_endian(Module *module) { return module->getDataLayout().isBigEndian(); }

extern "C" uint32_t gpufix_stack_space(Module *module) {
  return module->getDataLayout().getAllocaAddrSpace();
}

extern "C" uint32_t gpufix_code_space(Module *module) { return module->getDataLayout().getProgramAddressSpace(); }

// The alignment, which is 0 for a type that has no size, and the least number of bytes that a store writes.
extern "C" uint64_t gpufix_layout(Module *module, Type *type, uint64_t &stored, bool &isScalable) {
  if (!type->isSized())
    return 0;
  const TypeSize size = module->getDataLayout().getTypeStoreSize(type);
  stored = size.getKnownMinValue(), isScalable = size.isScalable();
  return module->getDataLayout().getABITypeAlign(type).value();
}

// Whether a field or a lane starts at a fixed byte, and which.
extern "C" bool gpufix_offset(Module *module, Type *whole, uint64_t part, uint64_t &offset) {
  const DataLayout &layout = module->getDataLayout();
  if (!whole->isSized() || whole->isScalableTy())
    return false;
  if (auto *fields = dyn_cast<StructType>(whole)) {
    offset = layout.getStructLayout(fields)->getElementOffset(part).getFixedValue();
    return true;
  }
  // The lanes of a vector are packed, and the elements of an array are padded.
  Type *element = whole->getContainedType(0);
  const uint64_t bits =
      whole->isVectorTy() ? layout.getTypeSizeInBits(element) : layout.getTypeAllocSizeInBits(element);
  offset = part * (bits / 8);
  return bits % 8 == 0;
}

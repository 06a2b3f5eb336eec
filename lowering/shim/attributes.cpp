// Reads and writes attributes and metadata. What they mean is the engine's business.

#include "shim.h"
#include "versions.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/ModRef.h"

using namespace llvm;

// The engine has two bits for each of 16 kinds of memory. Those that this LLVM lacks are like its `Other`.
static uint32_t widenMemory(MemoryEffects memory) {
  const uint32_t known = MemoryEffects::unknown().toIntValue();
  return memory.toIntValue() | (uint32_t(memory.getModRef(IRMemLocation::Other)) * 0x55555555u & ~known);
}

static MemoryEffects narrowMemory(uint32_t bits) {
  return MemoryEffects::createFromIntValue(bits & MemoryEffects::unknown().toIntValue());
}

static Annotation describeAttribute(uint32_t place, Attribute attribute) {
  if (attribute.isStringAttribute())
    return {place, Annotation::String, attribute.getKindAsString(), attribute.getValueAsString(), 0, nullptr};
  Annotation out{place, Annotation::Present, Attribute::getNameFromAttrKind(attribute.getKindAsEnum()), {}, 0, nullptr};
  if (StringRef(out.name) == "nocapture") {
    out.kind = Annotation::Number, out.name = StringRef("captures");
  } else if (attribute.hasAttribute(Attribute::Memory)) {
    out.kind = Annotation::Number, out.number = widenMemory(attribute.getMemoryEffects());
  } else if (attribute.isIntAttribute()) {
    out.kind = Annotation::Number, out.number = attribute.getValueAsInt();
  } else if (attribute.isTypeAttribute()) {
    out.kind = Annotation::OfType, out.pointer = attribute.getValueAsType();
  } else if (!attribute.isEnumAttribute()) {
    out.kind = Annotation::Foreign, out.pointer = attribute.getRawPointer();
  }
  return out;
}

// An attribute that this LLVM lacks is not valid.
static Attribute makeAttribute(LLVMContext &context, const Annotation &annotation) {
  const StringRef name = annotation.name;
  if (annotation.kind == Annotation::String)
    return Attribute::get(context, name, annotation.text);
  if (annotation.kind == Annotation::Foreign)
    return Attribute::fromRawPointer(annotation.pointer);
  const Attribute::AttrKind kind = Attribute::getAttrKindFromName(name);
  if (kind == Attribute::None && name == "captures" && annotation.number == 0)
    return Attribute::get(context, Attribute::getAttrKindFromName("nocapture"));
  if (kind == Attribute::None)
    return {};
  if (kind == Attribute::Memory)
    return Attribute::getWithMemoryEffects(context, narrowMemory(annotation.number));
  if (annotation.kind == Annotation::OfType)
    return Attribute::get(context, kind, static_cast<Type *>(annotation.pointer));
  return Attribute::get(context, kind, annotation.number);
}

struct AnnotationSink {
  void *target;
  void (*add)(void *target, const Annotation &);

  void operator()(const Annotation &annotation) const { add(target, annotation); }
};

static void readAttributes(AttributeList list, unsigned operands, AnnotationSink out) {
  auto read = [&](uint32_t place, AttributeSet set) {
    for (Attribute attribute : set)
      out(describeAttribute(place, attribute));
  };
  read(Annotation::OnFunction, list.getFnAttrs());
  read(Annotation::OnResult, list.getRetAttrs());
  for (unsigned at = 0; at < operands; ++at)
    read(Annotation::OnOperand + at, list.getParamAttrs(at));
}

extern "C" void gpufix_read_manner(Value *value, Manner &manner) {
  manner = {};
  if (auto *function = dyn_cast<Function>(value)) {
    manner.convention = function->getCallingConv();
  } else if (auto *slot = dyn_cast<AllocaInst>(value)) {
    manner.marks = (slot->isUsedWithInAlloca() ? Manner::InAlloca : 0) | (slot->isSwiftError() ? Manner::SwiftError : 0);
  } else if (auto *call = dyn_cast<CallBase>(value)) {
    manner.convention = call->getCallingConv();
    if (call->getFunctionType()->isVarArg())
      manner.fixedOperands = call->getFunctionType()->getNumParams();
    if (auto *plain = dyn_cast<CallInst>(call))
      manner.tail = plain->getTailCallKind();
    if (auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand()))
      manner.marks = (assembly->isAlignStack() ? Manner::AlignsStack : 0) | (assembly->canThrow() ? Manner::Throws : 0) |
                     (assembly->getDialect() == InlineAsm::AD_Intel ? Manner::Intel : 0);
  }
}

using Attachments = SmallVector<std::pair<unsigned, MDNode *>>;

// Debug information is not among them.
static Attachments attachments(Value *value) {
  Attachments attached;
  if (auto *instruction = dyn_cast<Instruction>(value)) {
    instruction->getAllMetadataOtherThanDebugLoc(attached);
  } else if (auto *object = dyn_cast<GlobalObject>(value)) {
    object->getAllMetadata(attached);
    erase_if(attached, [](const auto &attachment) { return attachment.first == LLVMContext::MD_dbg; });
  }
  return attached;
}

// The list of attributes of a function or a call that has no other annotations, or else 0. A context has each list
// once, and keeps it.
extern "C" uintptr_t gpufix_only_attributes(Value *value) {
  AttributeList list;
  if (auto *function = dyn_cast<Function>(value))
    list = function->getAttributes();
  else if (auto *call = dyn_cast<CallBase>(value); call && !call->hasOperandBundles())
    list = call->getAttributes();
  return list.isEmpty() || !attachments(value).empty() ? 0 : reinterpret_cast<uintptr_t>(list.getRawPointer());
}

// Of an instruction, a function or a variable.
extern "C" void gpufix_read_annotations(Value *value, AnnotationSink out) {
  if (auto *function = dyn_cast<Function>(value)) {
    readAttributes(function->getAttributes(), function->arg_size(), out);
  } else if (auto *variable = dyn_cast<GlobalVariable>(value)) {
    const Align align = variable->getPointerAlignment(variable->getParent()->getDataLayout());
    out({Annotation::OnResult, Annotation::Number, StringRef("align"), {}, align.value(), nullptr});
    for (Attribute attribute : variable->getAttributes())
      out(describeAttribute(Annotation::OnFunction, attribute));
  } else if (auto *call = dyn_cast<CallBase>(value)) {
    readAttributes(call->getAttributes(), call->arg_size(), out);
    for (unsigned number = 0; number < call->getNumOperandBundles(); ++number) {
      const OperandBundleUse bundle = call->getOperandBundleAt(number);
      out({Annotation::InBundles, Annotation::Number, bundle.getTagName(), {}, bundle.Inputs.size(), nullptr});
    }
  }
  const Attachments attached = attachments(value);
  if (attached.empty())
    return;
  SmallVector<StringRef, 64> names;
  value->getContext().getMDKindNames(names);
  for (auto [kind, node] : attached)
    out({Annotation::InMetadata, Annotation::Foreign, names[kind], {}, 0, node});
}

static AttributeList makeAttributes(LLVMContext &context, ArrayRef<Annotation> annotations) {
  SmallVector<SmallVector<Attribute>, 8> places(Annotation::OnOperand);
  for (const Annotation &annotation : annotations) {
    if (annotation.place == Annotation::InMetadata || annotation.place == Annotation::InBundles)
      continue;
    places.resize(std::max<size_t>(places.size(), annotation.place + 1));
    if (const Attribute attribute = makeAttribute(context, annotation); attribute.isValid())
      places[annotation.place].push_back(attribute);
  }
  SmallVector<AttributeSet> sets;
  for (ArrayRef<Attribute> place : places)
    sets.push_back(AttributeSet::get(context, place));
  return AttributeList::get(context, sets[Annotation::OnFunction], sets[Annotation::OnResult],
                            ArrayRef(sets).drop_front(Annotation::OnOperand));
}

// A symbol can have several nodes of one kind, and the engine knows one. They all stay if that one does.
static void writeMetadata(GlobalObject *object, ArrayRef<Annotation> annotations) {
  const Attachments attached = attachments(object);
  SmallVector<unsigned> kinds;
  for (const Annotation &annotation : annotations) {
    if (annotation.place != Annotation::InMetadata)
      continue;
    kinds.push_back(object->getContext().getMDKindID(annotation.name));
    if (auto *node = static_cast<MDNode *>(annotation.pointer); !is_contained(attached, std::pair(kinds.back(), node)))
      object->setMetadata(kinds.back(), node);
  }
  for (auto [kind, _] : attached)
    if (!is_contained(kinds, kind))
      object->eraseMetadata(kind);
}

// Replaces all that an instruction, a function or a variable has. Bundles are given when a call is made.
extern "C" void gpufix_write_annotations(Value *value, const Manner &manner, const Annotation *first, size_t count) {
  const ArrayRef annotations(first, count);
  if (auto *object = dyn_cast<GlobalObject>(value))
    writeMetadata(object, annotations);
  if (auto *variable = dyn_cast<GlobalVariable>(value))
    return variable->setAttributes(makeAttributes(value->getContext(), annotations).getFnAttrs());
  if (auto *function = dyn_cast<Function>(value)) {
    function->setAttributes(makeAttributes(value->getContext(), annotations));
    return function->setCallingConv(manner.convention);
  }
  if (auto *call = dyn_cast<CallBase>(value)) {
    call->setAttributes(makeAttributes(value->getContext(), annotations));
    call->setCallingConv(manner.convention);
  } else if (auto *slot = dyn_cast<AllocaInst>(value)) {
    slot->setUsedWithInAlloca(manner.marks & Manner::InAlloca);
    slot->setSwiftError(manner.marks & Manner::SwiftError);
  }
  if (auto *call = dyn_cast<CallInst>(value))
    call->setTailCallKind(CallInst::TailCallKind(manner.tail));
  auto *instruction = cast<Instruction>(value);
  for (auto [kind, _] : attachments(instruction))
    instruction->setMetadata(kind, nullptr);
  for (const Annotation &annotation : annotations)
    if (annotation.place == Annotation::InMetadata)
      instruction->setMetadata(annotation.name, static_cast<MDNode *>(annotation.pointer));
}

// The attributes that LLVM gives a new function of this name, which are an intrinsic's.
extern "C" void gpufix_read_declaration(Text name, FunctionType *type, AnnotationSink out) {
  const std::unique_ptr<Function> function(Function::Create(type, GlobalValue::ExternalLinkage, 0, StringRef(name)));
  readAttributes(function->getAttributes(), function->arg_size(), out);
}

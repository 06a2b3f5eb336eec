// Each module has structs of its own, even in one context. This finds the module's for those of a linked file.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

class TypeMap final : public llvm::ValueMapTypeRemapper {
public:
  // Makes a file's type stand for one of the module's, if the two have one shape and it stands for no other yet.
  bool unify(llvm::Type *own, llvm::Type *wanted) {
    if (own == wanted)
      return true;
    if (llvm::Type *known = mapped.lookup(own))
      return known == wanted;
    if (!haveOneShape(own, wanted))
      return false;
    for (const auto [part, wantedPart] : zip(own->subtypes(), wanted->subtypes()))
      if (!unify(part, wantedPart))
        return false;
    mapped[own] = wanted;
    return true;
  }

  llvm::Type *remapType(llvm::Type *own) override {
    if (llvm::Type *known = mapped.lookup(own))
      return known;
    llvm::SmallVector<llvm::Type *> parts;
    for (llvm::Type *part : own->subtypes())
      parts.push_back(remapType(part));
    llvm::Type *found = namesake(own, parts);
    if (!found)
      found = own->subtypes() == llvm::ArrayRef(parts) ? own : withParts(own, parts);
    mapped.try_emplace(found, found);
    return mapped[own] = found;
  }

  // For the types in `byval` and its like.
  llvm::AttributeList remap(llvm::AttributeList attributes, llvm::LLVMContext &context) {
    for (const unsigned place : attributes.indexes())
      for (const llvm::Attribute attribute : attributes.getAttributes(place))
        if (attribute.isTypeAttribute())
          attributes = attributes.replaceAttributeTypeAtIndex(context, place, attribute.getKindAsEnum(),
                                                              remapType(attribute.getValueAsType()));
    return attributes;
  }

private:
  llvm::DenseMap<llvm::Type *, llvm::Type *> mapped;

  // Whether they differ in their parts at most. An intrinsic may need a literal struct, so one stays literal.
  static bool haveOneShape(llvm::Type *own, llvm::Type *wanted) {
    using namespace llvm;
    if (own->getTypeID() != wanted->getTypeID() || own->subtypes().size() != wanted->subtypes().size())
      return false;
    if (auto *fields = dyn_cast<StructType>(own)) {
      auto *other = cast<StructType>(wanted);
      return fields->isPacked() == other->isPacked() && fields->isOpaque() == other->isOpaque() &&
             (!fields->isLiteral() || other->isLiteral());
    }
    if (own->isArrayTy())
      return own->getArrayNumElements() == wanted->getArrayNumElements();
    return own->isFunctionTy() && own->isFunctionVarArg() == wanted->isFunctionVarArg();
  }

  // LLVM reads a second `%pair` as `%pair.0`.
  llvm::Type *namesake(llvm::Type *own, llvm::ArrayRef<llvm::Type *> parts) {
    auto *fields = llvm::dyn_cast<llvm::StructType>(own);
    if (!fields || !fields->hasName())
      return nullptr;
    const auto [name, number] = fields->getName().rsplit('.');
    if (number.empty() || !all_of(number, llvm::isDigit))
      return nullptr;
    llvm::Type *first = llvm::StructType::getTypeByName(own->getContext(), name);
    if (llvm::Type *known = mapped.lookup(first))
      first = known;
    return first && haveOneShape(own, first) && first->subtypes() == parts ? first : nullptr;
  }

  static llvm::Type *withParts(llvm::Type *own, llvm::ArrayRef<llvm::Type *> parts) {
    using namespace llvm;
    if (auto *fields = dyn_cast<StructType>(own))
      return fields->isLiteral() ? StructType::get(own->getContext(), parts, fields->isPacked())
                                 : StructType::create(parts, fields->getName(), fields->isPacked());
    if (own->isArrayTy())
      return ArrayType::get(parts[0], own->getArrayNumElements());
    if (own->isFunctionTy())
      return FunctionType::get(parts[0], parts.drop_front(), own->isFunctionVarArg());
    auto *special = cast<TargetExtType>(own);
    return TargetExtType::get(own->getContext(), special->getName(), parts, special->int_params());
  }
};

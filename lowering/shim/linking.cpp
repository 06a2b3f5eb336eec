// Decides which definition each name stands for, among the module and the files to link.
//
// A symbol that is needed is declared at once and put in a queue. The caller has each defined in turn, so that it
// knows which file is being read.

#include "linking/copying.h"
#include "linking/obstacles.h"
#include "linking/pruning.h"
#include "shim.h"

#include "llvm/Bitcode/BitcodeReader.h"

#include <deque>

using namespace llvm;

// A question about a name.
struct NameTest {
  const void *asked;
  bool (*answer)(const void *asked, Text name);

  bool operator()(StringRef name) const { return answer(asked, name); }
};

// A symbol of the module, for as long as rules keep it. It may be renamed, and a variable may be replaced by a
// constant or by a variable of another type.
class Tracked {
public:
  Tracked() = default;
  Tracked(GlobalValue *symbol) : symbol(symbol), type(symbol->getValueType()) {}

  Constant *get() const {
    auto *replacement = dyn_cast_or_null<Constant>(symbol);
    return replacement && !isa<UndefValue>(replacement) ? replacement : nullptr;
  }

  bool isRetyped() const {
    auto *now = dyn_cast_or_null<GlobalValue>(symbol);
    return now && now->getValueType() != type;
  }

private:
  WeakTrackingVH symbol;
  Type *type = nullptr;
};

// Ends the name of a second copy. Without it, a rule that renamed the first would give both one name.
constexpr const char *secondSuffix = ".again";

class Links final : ValueMaterializer {
public:
  explicit Links(Module &module) : module(module) {}

  void add(std::unique_ptr<Module> file) {
    for (GlobalValue &symbol : file->global_values()) {
      GlobalValue *modules = symbol.hasLocalLinkage() ? nullptr : module.getNamedValue(symbol.getName());
      if (!modules)
        continue;
      inputs[symbol.getName()] = {modules, !modules->isDeclarationForLinker(), modules->hasLocalLinkage()};
      // Before any code is copied, so that a signature has the first say in which struct is which.
      types.unify(symbol.getValueType(), modules->getValueType());
    }
    files.push_back(std::move(file));
  }

  void leaveOut(size_t file) { files[file].reset(); }

  void setTailored(ArrayRef<const Value *> functions) { tailored = {functions.begin(), functions.end()}; }

  bool isAwaited(StringRef name) const {
    const auto found = inputs.find(name);
    return found != inputs.end() && wins(found->second, name);
  }

  // The number of the first file that defines a name, or -1.
  ptrdiff_t offering(StringRef name) const {
    const GlobalValue *offer = offered(name);
    return offer ? fileOf(*offer) : -1;
  }

  bool maySupply(NameTest isBuilt) const {
    for (const auto &file : files)
      for (GlobalValue &symbol : file->global_values()) {
        const GlobalValue *modules = module.getNamedValue(symbol.getName());
        if (isOffered(symbol) && (modules ? modules->isDeclarationForLinker() : isBuilt(symbol.getName())))
          return true;
      }
    return false;
  }

  // Unless `anew`, the last declaration or copy will do.
  Constant *declare(StringRef name, bool anew) {
    GlobalValue *offer = offered(name);
    GlobalObject *source = offer ? objectOf(*offer) : nullptr;
    if (!source)
      return nullptr;
    Constant *present = module.getNamedValue(name);
    for (Constant *known : {awaited.lookup(source).get(), copies.lookup(source).get(), present})
      if (known && !anew)
        return known;
    GlobalObject *declaration = make(*source, name + (anew ? secondSuffix : ""));
    awaited[source] = declaration;
    offers[declaration] = offer;
    return declaration;
  }

  // The file's definition that a symbol is a copy of, or is to become one of. Null for any other.
  GlobalObject *sourceOf(const Value *symbol) const {
    GlobalValue *offer = offers.lookup(symbol);
    return offer ? objectOf(*offer) : nullptr;
  }

  // Queues what the module uses and only declares. One that its definition does not fit may yet be rewritten away.
  void gather() {
    for (GlobalObject *symbol : wanted())
      if (GlobalValue *offer = offerFor(*symbol); clash(*symbol, *offer).empty())
        enqueue(*objectOf(*offer), *symbol);
  }

  // The number of the file that `define` will read, or -1 if the queue is empty.
  ptrdiff_t next() const { return queue.empty() ? -1 : fileOf(*queue.front().source); }

  // Defines the first in the queue. Null after a complaint.
  GlobalObject *define(NameTest isBuilt, Sink complaint) {
    const auto [source, target] = queue.front();
    this->isBuilt = &isBuilt;
    trouble = toString(source->getParent()->materializeMetadata());
    if (trouble.empty())
      trouble = toString(source->materialize());
    if (!trouble.empty())
      trouble = "the bitcode is truncated or damaged: " + trouble;
    else
      trouble = obstacle(*source, module);
    if (trouble.empty()) {
      ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_ReuseAndMutateDistinctMDs, &types, this);
      copyDefinition(*source, *target, mapper, types);
    }
    queue.pop_front();
    queued.erase(target);
    if (trouble.empty())
      return target;
    complaint(failure(target->getName(), *source, trouble));
    return nullptr;
  }

  // Returns the symbols that the code defined since `gather` uses.
  Symbols settle() {
    values.clear();
    listUnits(module, units());
    return std::exchange(touched, {});
  }

  // Erases, and returns, those that are not needed of `linked` and of what was declared here or for them.
  Symbols prune(Symbols linked) {
    for (const WeakVH &symbol : made)
      if (symbol)
        linked.insert(cast<GlobalValue>(symbol));
    for (Function &function : module)
      if (function.isDeclaration() && !function.use_empty() && !function.isUsedByMetadata())
        linked.insert(&function);
    Symbols doomed = unneeded(std::move(linked));
    eraseAll(doomed);
    listUnits(module, units());
    return doomed;
  }

  // Why the first declaration that a file could define is still one.
  std::string leftOver() {
    for (GlobalObject *symbol : wanted()) {
      GlobalValue &offer = *offerFor(*symbol);
      if (const std::string why = clash(*symbol, offer); !why.empty())
        return failure(symbol->getName(), offer, why);
    }
    return {};
  }

private:
  // A symbol that the input had before any rule ran, and whose name a file has too.
  struct Input {
    Tracked symbol;
    bool isDefinition, isLocal;
  };

  struct Job {
    GlobalObject *source, *target;
  };

  Module &module;
  // Null for one that is left out.
  std::vector<std::unique_ptr<Module>> files;
  TypeMap types;
  StringMap<Input> inputs;
  // By a file's definition.
  DenseMap<const GlobalObject *, Tracked> copies, awaited;
  // What each copy, and each declaration that a rule asked for, stands for, whatever it is called by now.
  ValueMap<const Value *, GlobalValue *> offers;
  // What linked code has declared and no file defines, by the name that it had then.
  StringMap<Tracked> declarations;
  std::vector<WeakVH> made;
  // The functions that rules have fitted to the calls that they had.
  DenseSet<const Value *> tailored;

  // The rest lasts from `gather` to `settle`.
  std::deque<Job> queue;
  SmallPtrSet<GlobalValue *, 16> queued;
  Symbols touched;
  ValueToValueMapTy values;
  const NameTest *isBuilt = nullptr;
  std::string trouble;

  static bool isOffered(const GlobalValue &symbol) {
    return !symbol.hasLocalLinkage() && !symbol.isDeclarationForLinker() && !symbol.hasAppendingLinkage();
  }

  // Null unless code that knows nothing of the rules can still use it.
  Constant *usable(const Tracked &symbol) const { return tailored.contains(symbol.get()) ? nullptr : symbol.get(); }

  ptrdiff_t fileOf(const GlobalValue &symbol) const {
    return find_if(files, [&](const auto &file) { return file.get() == symbol.getParent(); }) - files.begin();
  }

  // The first file's definition.
  GlobalValue *offered(StringRef name) const {
    for (const auto &file : files)
      if (GlobalValue *symbol = file ? file->getNamedValue(name) : nullptr; symbol && isOffered(*symbol))
        return symbol;
    return nullptr;
  }

  GlobalValue *offerFor(const GlobalValue &declaration) const {
    GlobalValue *offer = offers.lookup(&declaration);
    return offer ? offer : offered(declaration.getName());
  }

  // A local function of the input is not the one that a file exports under that name.
  bool wins(const Input &input, StringRef name) const {
    return input.isDefinition && !(input.isLocal && offered(name));
  }

  // Some back ends have no aliases, so one is linked as what it stands for. Null if that is no whole function or
  // variable.
  static GlobalObject *objectOf(GlobalValue &symbol) {
    auto *object = dyn_cast<GlobalObject>(symbol.stripPointerCastsAndAliases());
    return object && !isa<GlobalIFunc>(object) && object->getType() == symbol.getType() ? object : nullptr;
  }

  // Two copies of it would not do for one.
  static bool hasState(const GlobalObject &source) {
    return isa<GlobalVariable>(source) && !cast<GlobalVariable>(source).isConstant();
  }

  static std::string failure(StringRef name, const GlobalValue &source, StringRef why) {
    return ("cannot link `@" + name + "` from `" + source.getParent()->getModuleIdentifier() + "`: " + why).str();
  }

  std::vector<DICompileUnit *> units() const {
    std::vector<DICompileUnit *> all;
    for (const auto &file : files)
      if (NamedMDNode *list = file ? file->getNamedMetadata("llvm.dbg.cu") : nullptr)
        for (MDNode *unit : list->operands())
          if (isa<DICompileUnit>(unit))
            all.push_back(cast<DICompileUnit>(unit));
    return all;
  }

  std::vector<GlobalObject *> wanted() const {
    std::vector<GlobalObject *> found;
    for (GlobalObject &symbol : module.global_objects())
      if (symbol.isDeclarationForLinker() && symbol.isConstantUsed() && offerFor(symbol))
        found.push_back(&symbol);
    return found;
  }

  // Why a declaration of the module cannot be given a file's definition.
  std::string clash(GlobalValue &declared, GlobalValue &offer) {
    const GlobalObject *source = objectOf(offer);
    if (!source)
      return "it is an ifunc, or an alias of no whole function or variable";
    if (const auto found = mismatch(types, *source, declared, declared))
      return "the file defines it with " + found->first + ", but it is declared with " + found->second;
    if (tailored.contains(&declared))
      return "a rule has changed how it is called";
    if (hasState(*source) && copies.contains(source))
      return "the variable is linked already, as another symbol";
    return {};
  }

  GlobalObject *make(const GlobalObject &source, const Twine &name) {
    GlobalObject *symbol = declareLike(source, name, types, module);
    made.emplace_back(symbol);
    return symbol;
  }

  void enqueue(GlobalObject &source, GlobalObject &target) {
    queue.push_back({&source, &target});
    queued.insert(&target);
    copies[&source] = &target;
    awaited.erase(&source);
    offers[&target] = &source;
  }

  // Notes the first trouble of the definition that is being copied.
  Constant *refuse(const GlobalValue &needed, const Twine &why) {
    if (trouble.empty())
      trouble = ("it needs `@" + needed.getName() + "`" + why).str();
    return nullptr;
  }

  // The module's copy of a file's definition. A function or a constant is copied anew if rules have spoilt the first.
  Constant *copyOf(GlobalValue &symbol) {
    GlobalObject *source = objectOf(symbol);
    if (!source)
      return refuse(symbol, ", which is an ifunc, or an alias of no whole function or variable");
    if (Constant *copy = usable(copies.lookup(source)))
      return copy;
    if (hasState(*source) && copies.contains(source))
      return refuse(symbol, ", a variable that was linked earlier and that a rule has since replaced");
    const StringRef name = symbol.getName();
    const auto hasName = [&](const auto &file) {
      const GlobalValue *other = file ? file->getNamedValue(name) : nullptr;
      return other && !other->hasLocalLinkage();
    };
    const bool isTaken = symbol.hasLocalLinkage() && !name.empty() && (any_of(files, hasName) || (*isBuilt)(name));
    const bool isSecond = copies.lookup(source).get() && !name.empty();
    GlobalObject *copy = make(*source, name + (isTaken ? ".local" : "") + (isSecond ? secondSuffix : ""));
    enqueue(*source, *copy);
    return copy;
  }

  // What a name that is not local to its file stands for.
  Constant *resolve(GlobalValue &needed) {
    const StringRef name = needed.getName();
    const auto input = inputs.find(name);
    const Tracked known = input == inputs.end() ? declarations.lookup(name) : input->second.symbol;
    Constant *original = known.get();
    if (input != inputs.end() && wins(input->second, name))
      return usable(known) ? original : refuse(needed, " as the input defined it, and a rule has since changed that");

    GlobalValue *offer = offered(name), *present = module.getNamedValue(name);
    const bool isLinked = offer && copies.contains(objectOf(*offer));
    if (offer && (!present || present->hasLocalLinkage() || (isLinked && !present->isDeclarationForLinker())))
      return copyOf(*offer);
    if (offer && present->isDeclarationForLinker() && !queued.contains(present)) {
      if (const std::string why = clash(*present, *offer); !why.empty())
        return refuse(needed, " from `" + offer->getParent()->getModuleIdentifier() + "`: " + why);
      enqueue(*objectOf(*offer), cast<GlobalObject>(*present));
    }
    Constant *found = original && !offer ? original : present;
    if (tailored.contains(found))
      return refuse(needed, " as it was declared, and a rule has since changed how it is called");
    if (found)
      return found;
    GlobalObject *declaration = make(cast<GlobalObject>(needed), name);
    declarations[name] = declaration;
    return declaration;
  }

  // Null after trouble.
  Constant *counterpart(GlobalValue &needed) {
    Constant *found = needed.hasLocalLinkage() ? copyOf(needed) : resolve(needed);
    if (!found)
      return nullptr;
    auto *symbol = dyn_cast<GlobalValue>(found->stripPointerCasts());
    if (symbol)
      touched.insert(symbol);
    const GlobalValue *own = objectOf(needed) ? objectOf(needed) : &needed;
    const auto differing = symbol == found ? mismatch(types, *own, *symbol, *own) : std::nullopt;
    if (differing && !isRetypedVariable(*symbol))
      return refuse(needed, " with " + differing->first + ", but " + owner(*symbol) + " has it with " +
                                differing->second);
    if (found->getType() != needed.getType())
      return refuse(needed, " in another address space than the module has it in");
    return found;
  }

  // The rule that gave it its type has vouched for all its uses.
  bool isRetypedVariable(const GlobalValue &symbol) const {
    const auto isIt = [&](const Tracked &tracked) { return tracked.get() == &symbol && tracked.isRetyped(); };
    return isa<GlobalVariable>(symbol) &&
           (any_of(make_second_range(copies), isIt) ||
            any_of(declarations, [&](const auto &entry) { return isIt(entry.second); }) ||
            any_of(inputs, [&](const auto &entry) { return isIt(entry.second.symbol); }));
  }

  std::string owner(const GlobalValue &symbol) const {
    for (const auto &[source, copy] : copies)
      if (copy.get() == &symbol)
        return "`" + source->getParent()->getModuleIdentifier() + "`";
    return "the module";
  }

  // The mapper asks about each value that it has not met.
  Value *materialize(Value *value) override {
    if (auto *address = dyn_cast<BlockAddress>(value)) {
      refuse(*address->getFunction(), ", the address of one of whose blocks is taken");
      return PoisonValue::get(value->getType());
    }
    auto *needed = dyn_cast<GlobalValue>(value);
    if (!needed || needed->getParent() == &module)
      return nullptr;
    Constant *found = counterpart(*needed);
    return found ? found : PoisonValue::get(value->getType());
  }
};

static void writeAddresses(const Symbols &symbols, Sink addresses) {
  addresses({reinterpret_cast<const char *>(symbols.getArrayRef().data()), symbols.size() * sizeof(void *)});
}

// Reads no body and no metadata yet. The name and the bytes must outlive the module, which is null after a complaint.
extern "C" Module *gpufix_read_lazily(LLVMContext *context, Text name, Text bitcode, Sink complaint) {
  auto module = getLazyBitcodeModule(MemoryBufferRef(bitcode, name), *context, /*ShouldLazyLoadMetadata=*/true);
  if (module)
    return module->release();
  complaint(toString(module.takeError()));
  return nullptr;
}

extern "C" Links *gpufix_links(Module *module) { return new Links(*module); }

extern "C" void gpufix_drop_links(Links *links) { delete links; }

// Takes the file over.
extern "C" void gpufix_links_add(Links *links, Module *file) { links->add(std::unique_ptr<Module>(file)); }

extern "C" void gpufix_links_leave_out(Links *links, size_t file) { links->leaveOut(file); }

extern "C" void gpufix_links_set_tailored(Links *links, const Value **functions, size_t count) {
  links->setTailored({functions, count});
}

extern "C" bool gpufix_links_await(Links *links, Text name) { return links->isAwaited(name); }

extern "C" ptrdiff_t gpufix_links_offer(Links *links, Text name) { return links->offering(name); }

extern "C" bool gpufix_links_may_supply(Links *links, NameTest isBuilt) { return links->maySupply(isBuilt); }

extern "C" Constant *gpufix_links_declare(Links *links, Text name, bool anew) {
  return links->declare(name, anew);
}

extern "C" GlobalObject *gpufix_links_source(Links *links, Value *symbol) { return links->sourceOf(symbol); }

extern "C" void gpufix_links_gather(Links *links) { links->gather(); }

extern "C" ptrdiff_t gpufix_links_next(Links *links) { return links->next(); }

extern "C" GlobalObject *gpufix_links_define(Links *links, NameTest isBuilt, Sink complaint) {
  return links->define(isBuilt, complaint);
}

extern "C" void gpufix_links_settle(Links *links, Sink used) { writeAddresses(links->settle(), used); }

extern "C" void gpufix_links_prune(Links *links, GlobalValue **linked, size_t count, Sink erased) {
  writeAddresses(links->prune(Symbols(linked, linked + count)), erased);
}

extern "C" void gpufix_links_left_over(Links *links, Sink complaint) { complaint(links->leftOver()); }

// Reads and changes what a module says of its source. `places.rs` is the other half.

#include "places.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace {

struct NamedPlace {
    const char *name;
    size_t name_length;
    const char *file;
    size_t file_length;
    uint32_t line, column;
    bool is_macro;
};

struct Receiver {
    void *state;
    void (*receive)(void *state, const NamedPlace *place);

    void give(StringRef name, StringRef file, uint32_t line, uint32_t column, bool is_macro) const {
        NamedPlace place{name.data(), name.size(), file.data(), file.size(), line, column, is_macro};
        receive(state, &place);
    }

    // Takes what `make_place` made. The place in a macro has the macro's name, and its last use takes `function`.
    void give(const MDNode &place, StringRef function) const {
        auto number = [&](unsigned index) { return mdconst::extract<ConstantInt>(place.getOperand(index))->getZExtValue(); };
        StringRef name = cast<MDString>(place.getOperand(0))->getString();
        StringRef file = cast<DIFile>(place.getOperand(1))->getFilename();
        give(name.empty() ? function : name, file, number(2), number(3), !name.empty());
    }
};

const MDNode *macros_at(const Module &module, const DILocation &location) {
    const NamedMDNode *tables = module.getNamedMetadata(MACROS);
    unsigned number = location.getDiscriminator();
    if (!tables || !number)
        return nullptr;
    for (const MDNode *table : tables->operands())
        if (table->getOperand(0) == location.getScope()->getSubprogram()->getUnit() && number < table->getNumOperands())
            return cast<MDNode>(table->getOperand(number));
    return nullptr;
}

} // namespace

extern "C" void clift_places_of(LLVMValueRef raw, const Receiver *receiver) {
    auto *instruction = unwrap<Instruction>(raw);
    for (const DILocation *location = instruction->getDebugLoc(); location; location = location->getInlinedAt()) {
        StringRef function = location->getScope()->getSubprogram()->getName();
        if (const MDNode *macros = macros_at(*instruction->getModule(), *location))
            for (const MDOperand &place : macros->operands())
                receiver->give(*cast<MDNode>(place), function);
        else
            receiver->give(function, location->getFilename(), location->getLine(), location->getColumn(), false);
    }
}

extern "C" void clift_erase_named_metadata(LLVMModuleRef module, const char *name) {
    if (NamedMDNode *list = unwrap(module)->getNamedMetadata(name))
        list->eraseFromParent();
}

// The modules of a context share the nodes of files, so this gives one module other nodes and changes none.
extern "C" void clift_rename_file(LLVMModuleRef raw, const char *from, size_t from_length, const char *to, size_t to_length) {
    Module &module = *unwrap(raw);
    LLVMContext &context = module.getContext();
    ValueToValueMapTy map;
    auto rename = [&](DIFile *file) {
        if (file && file->getFilename() == StringRef(from, from_length))
            map.MD()[file].reset(DIFile::get(context, StringRef(to, to_length), file->getDirectory()));
    };
    rename(DIFile::get(context, StringRef(from, from_length), ""));
    DebugInfoFinder finder;
    finder.processModule(module);
    for (DIScope *scope : concat<DIScope *>(finder.scopes(), finder.subprograms()))
        rename(scope->getFile());

    ValueMapper mapper(map, RF_IgnoreMissingLocals | RF_ReuseAndMutateDistinctMDs);
    for (Function &function : module)
        mapper.remapFunction(function);
    for (GlobalVariable &variable : module.globals())
        mapper.remapGlobalObjectMetadata(variable);
    for (NamedMDNode &list : module.named_metadata())
        for (unsigned index = 0; index < list.getNumOperands(); index++)
            list.setOperand(index, mapper.mapMDNode(*list.getOperand(index)));
}

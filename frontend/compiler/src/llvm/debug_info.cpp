// Reads and changes debug information, of which LLVM's C API shows too little. `debug_info.rs` is the other half.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

struct DebugFields {
    const char *name, *file;
    size_t name_length, file_length;
    const Metadata *scope, *inlined_at, *type;
    uint64_t bit_size, bit_offset;
    int64_t number;
    uint32_t tag, line, column, element_count;
    bool is_vector, is_declaration, is_bit_field, is_static;
};

struct DebugRecord {
    const Metadata *variable, *location;
    LLVMValueRef operand;
    uint64_t bit_offset;
    bool is_address;
};

extern "C" void clift_debug_fields(const Metadata *node, DebugFields *fields) {
    *fields = {};
    StringRef name, file;
    if (auto *tagged = dyn_cast<DINode>(node))
        fields->tag = tagged->getTag();
    if (auto *location = dyn_cast<DILocation>(node)) {
        file = location->getFilename();
        fields->line = location->getLine();
        fields->column = location->getColumn();
        fields->scope = location->getScope()->getNonLexicalBlockFileScope();
        fields->inlined_at = location->getInlinedAt();
    } else if (auto *function = dyn_cast<DISubprogram>(node)) {
        name = function->getName();
        file = function->getFilename();
        fields->line = function->getLine();
    } else if (auto *block = dyn_cast<DILexicalBlockBase>(node)) {
        fields->scope = block->getScope()->getNonLexicalBlockFileScope();
    } else if (auto *variable = dyn_cast<DIVariable>(node)) {
        name = variable->getName();
        fields->type = variable->getType();
        if (auto *scope = dyn_cast_or_null<DILocalScope>(variable->getScope()))
            fields->scope = scope->getNonLexicalBlockFileScope();
        if (auto *local = dyn_cast<DILocalVariable>(variable))
            fields->number = local->getArg();
    } else if (auto *type = dyn_cast<DIType>(node)) {
        name = type->getName();
        fields->bit_size = type->getSizeInBits();
        fields->bit_offset = type->getOffsetInBits();
        fields->is_vector = type->isVector();
        fields->is_declaration = type->isForwardDecl();
        fields->is_bit_field = type->isBitField();
        fields->is_static = type->isStaticMember();
        if (auto *basic = dyn_cast<DIBasicType>(type))
            fields->number = basic->getEncoding();
        if (auto *derived = dyn_cast<DIDerivedType>(type))
            fields->type = derived->getBaseType();
        if (auto *composite = dyn_cast<DICompositeType>(type)) {
            fields->type = composite->getBaseType();
            fields->element_count = composite->getElements().size();
        }
    } else if (auto *dimension = dyn_cast<DISubrange>(node)) {
        if (auto *count = dyn_cast_if_present<ConstantInt *>(dimension->getCount()))
            fields->number = count->getSExtValue();
    } else if (auto *enumerator = dyn_cast<DIEnumerator>(node)) {
        name = enumerator->getName();
        const APInt &value = enumerator->getValue();
        fields->number = (enumerator->isUnsigned() ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getSExtValue();
    }
    fields->name = name.data();
    fields->name_length = name.size();
    fields->file = file.data();
    fields->file_length = file.size();
}

extern "C" const Metadata *clift_debug_element(const Metadata *composite, uint32_t index) {
    return cast<DICompositeType>(composite)->getElements()[index];
}

extern "C" const Metadata *clift_debug_variable_of_global(LLVMValueRef variable) {
    SmallVector<DIGlobalVariableExpression *> descriptions;
    unwrap<GlobalVariable>(variable)->getDebugInfo(descriptions);
    return descriptions.empty() ? nullptr : descriptions.front()->getVariable();
}

extern "C" bool clift_describes_variables(LLVMModuleRef module) {
    auto is_full = [](DICompileUnit *unit) { return unit->getEmissionKind() == DICompileUnit::FullDebug; };
    return any_of(unwrap(module)->debug_compile_units(), is_full);
}

// Visits the records before an instruction that give a variable's address, or the value of all or part of it.
extern "C" void clift_debug_records(LLVMValueRef instruction, void (*visit)(void *, const DebugRecord *), void *state) {
    for (DbgVariableRecord &record : filterDbgVars(unwrap<Instruction>(instruction)->getDbgRecordRange())) {
        if (record.hasArgList() || record.isKillLocation())
            continue;
        auto fragment = record.getExpression()->getFragmentInfo();
        bool is_plain = record.getExpression()->getNumElements() == (fragment ? 3 : 0);
        if (!is_plain || (fragment && record.isDbgDeclare()))
            continue;
        DebugRecord found = {record.getVariable(), record.getDebugLoc().get(), wrap(record.getVariableLocationOp(0)),
                             fragment ? fragment->OffsetInBits : 0, record.isDbgDeclare()};
        visit(state, &found);
    }
}

static SmallVector<DbgVariableRecord *> declarations(Function &function) {
    SmallVector<DbgVariableRecord *> found;
    for (BasicBlock &block : function)
        for (Instruction &instruction : block)
            for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
                if (record.isDbgDeclare())
                    found.push_back(&record);
    return found;
}

// Clang describes a variable's address together with its address space, and all of ours are one.
extern "C" void clift_drop_address_spaces(LLVMValueRef function) {
    for (DbgVariableRecord *record : declarations(*unwrap<Function>(function))) {
        unsigned space;
        const DIExpression *rest = DIExpression::extractAddressClass(record->getExpression(), space);
        ArrayRef<uint64_t> operations = rest ? rest->getElements() : ArrayRef<uint64_t>();
        record->setExpression(DIExpression::get(unwrap(function)->getContext(), operations));
    }
}

// Describes each variable that could be promoted by the values that are stored to it. Promotion would do the same, but
// without the lines of the stores.
extern "C" void clift_describe_assignments(LLVMValueRef function) {
    for (DbgVariableRecord *record : declarations(*unwrap<Function>(function))) {
        auto *variable = dyn_cast_or_null<AllocaInst>(record->getAddress());
        if (!variable || !isAllocaPromotable(variable))
            continue;
        DILocation *declared = record->getDebugLoc().get();
        auto *no_line = DILocation::get(declared->getContext(), 0, 0, declared->getScope(), declared->getInlinedAt());
        for (User *user : variable->users()) {
            auto *store = dyn_cast<StoreInst>(user);
            if (!store)
                continue;
            DILocation *location = store->getDebugLoc().get();
            auto *assignment = DbgVariableRecord::createDbgVariableRecord(
                store->getValueOperand(), record->getVariable(), record->getExpression(), location ? location : no_line);
            store->getParent()->insertDbgRecordBefore(assignment, store->getIterator());
        }
        record->eraseFromParent();
    }
}

// The few things that LLVM's C API lacks.

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

// Debian's clang asks for Polly by this name, and we want none of its passes.
PassPluginLibraryInfo getPollyPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "none", "", [](PassBuilder &) {}};
}

// Stands in for each function in `build/left_out.txt`.
extern "C" void clift_left_out() {
    report_fatal_error("the program needs a part of clang or LLVM that Clift leaves out");
}

extern "C" bool clift_inline_call(LLVMValueRef call) {
    InlineFunctionInfo info;
    return InlineFunction(*unwrap<CallBase>(call), info, false, nullptr, /*InsertLifetime=*/false).isSuccess();
}

// Gives a function the body of another of its type, in place of its own.
extern "C" void clift_take_body(LLVMValueRef taker, LLVMValueRef giver) {
    auto *to = unwrap<Function>(taker), *from = unwrap<Function>(giver);
    for (BasicBlock &block : *to)
        block.dropAllReferences();
    to->erase(to->begin(), to->end());
    to->splice(to->end(), from);
    for (auto [old, param] : zip(from->args(), to->args()))
        old.replaceAllUsesWith(&param);
    to->setSubprogram(from->getSubprogram());
    from->eraseFromParent();
}

// Of a module whose bodies are still in its bitcode, reads those of the roots and of all that they use, and drops the
// other functions. Gives an error or null.
extern "C" LLVMErrorRef clift_read_reachable(LLVMModuleRef raw, const LLVMValueRef *roots, size_t root_count) {
    Module *module = unwrap(raw);
    SmallVector<Function *> wanted(map_range(ArrayRef(roots, root_count), [](auto it) { return unwrap<Function>(it); }));
    do {
        while (!wanted.empty())
            if (Error error = wanted.pop_back_val()->materialize())
                return wrap(std::move(error));
        for (Function &function : *module)
            if (function.isMaterializable() && !function.materialized_use_empty())
                wanted.push_back(&function);
    } while (!wanted.empty());
    SmallVector<Function *> unread;
    for (Function &function : *module)
        if (function.isMaterializable())
            unread.emplace_back(&function)->deleteBody();
    if (Error error = module->materializeAll())
        return wrap(std::move(error));
    for (Function *function : unread)
        function->eraseFromParent();
    return nullptr;
}

// Turns a scalar division or remainder of any width into a loop of shifts and subtractions.
extern "C" void clift_expand_division(LLVMValueRef instruction) {
    auto *division = unwrap<BinaryOperator>(instruction);
    if (division->getOpcode() == Instruction::SDiv || division->getOpcode() == Instruction::UDiv)
        expandDivision(division);
    else
        expandRemainder(division);
}

// One 64-bit word of an integer or floating-point constant, from the lowest up.
extern "C" uint64_t clift_constant_word(LLVMValueRef value, unsigned index) {
    if (auto *integer = dyn_cast<ConstantInt>(unwrap(value)))
        return integer->getValue().getRawData()[index];
    return unwrap<ConstantFP>(value)->getValueAPF().bitcastToAPInt().getRawData()[index];
}

extern "C" const char *clift_constant_data(LLVMValueRef value, size_t *length) {
    StringRef bytes = unwrap<ConstantDataSequential>(value)->getRawDataValues();
    *length = bytes.size();
    return bytes.data();
}

extern "C" void clift_set_option(const char *name, const char *value) {
    cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, value);
}

// The handler must not return.
extern "C" void clift_on_no_memory(void (*handler)()) {
    std::set_new_handler(handler);
    install_bad_alloc_error_handler([](void *, const char *, bool) { std::get_new_handler()(); });
}

// Moves an instruction under a condition, and gives the branch that ends the other arm.
extern "C" LLVMValueRef clift_guard(LLVMValueRef guarded, LLVMValueRef condition, LLVMValueRef otherwise) {
    auto *instruction = unwrap<Instruction>(guarded);
    Instruction *taken, *skipped;
    SplitBlockAndInsertIfThenElse(unwrap(condition), instruction->getIterator(), &taken, &skipped);
    instruction->moveBefore(taken->getIterator());
    if (otherwise) {
        auto *merged = PHINode::Create(instruction->getType(), 2, "", taken->getSuccessor(0)->begin());
        instruction->replaceAllUsesWith(merged);
        merged->addIncoming(instruction, taken->getParent());
        merged->addIncoming(unwrap(otherwise), skipped->getParent());
    }
    return wrap(skipped);
}

// Puts a branch whose arms are one block before each loop.
extern "C" void clift_isolate_loops(LLVMValueRef function) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
    FindFunctionBackedges(*unwrap<Function>(function), edges);
    DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> backward(edges.begin(), edges.end());
    MapVector<BasicBlock *, SetVector<BasicBlock *>> entries;
    for (auto [latch, header] : edges)
        for (const BasicBlock *from : predecessors(header))
            if (!backward.contains({from, header}))
                entries[const_cast<BasicBlock *>(header)].insert(const_cast<BasicBlock *>(from));
    for (auto &[header, sources] : entries) {
        BasicBlock *entry = SplitBlockPredecessors(header, sources.getArrayRef(), "");
        BasicBlock *rest = entry->splitBasicBlock(entry->getTerminator());
        ReplaceInstWithInst(entry->getTerminator(),
                            BranchInst::Create(rest, rest, ConstantInt::getTrue(entry->getContext())));
    }
}

extern "C" bool clift_is_irreducible(LLVMValueRef raw) {
    auto *function = unwrap<Function>(raw);
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
    FindFunctionBackedges(*function, edges);
    if (edges.empty())
        return false;
    DominatorTree dominators(*function);
    return any_of(edges, [&](auto edge) { return !dominators.dominates(edge.second, edge.first); });
}

// Gives what the verifier has against a function, which is empty if it is valid.
extern "C" char *clift_verify_function(LLVMValueRef function) {
    std::string complaints;
    raw_string_ostream stream(complaints);
    verifyFunction(*unwrap<Function>(function), &stream);
    return strdup(complaints.c_str());
}

// The first instruction of a function that the verifier's complaints quote, or null.
extern "C" LLVMValueRef clift_quoted_instruction(LLVMValueRef raw, const char *complaints, size_t length) {
    auto *function = unwrap<Function>(raw);
    ModuleSlotTracker slots(function->getParent());
    for (BasicBlock &block : *function)
        for (Instruction &instruction : block) {
            std::string text;
            raw_string_ostream stream(text);
            instruction.print(stream, slots);
            // The verifier numbers metadata in its own way.
            if (StringRef(complaints, length).contains(StringRef(text).split(", !").first))
                return wrap(&instruction);
        }
    return nullptr;
}

// If a call is to assembly with no instructions, replaces it by what it does: each output gets the input that is tied
// to it, and a fence keeps accesses on their side of one that may touch memory.
extern "C" void clift_lower_empty_assembly(LLVMValueRef raw) {
    auto *call = unwrap<CallInst>(raw);
    auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand());
    if (!assembly || !StringRef(assembly->getAsmString()).trim().empty())
        return;
    IRBuilder<> builder(call);
    InlineAsm::ConstraintInfoVector constraints = assembly->ParseConstraints();
    SmallVector<Value *> operands;
    auto next_argument = call->arg_begin();
    for (auto &constraint : constraints)
        operands.push_back(constraint.hasArg() ? next_argument++->get() : nullptr);

    auto *several = dyn_cast<StructType>(call->getType());
    Value *result = call->getType()->isVoidTy() ? nullptr : Constant::getNullValue(call->getType());
    unsigned next_field = 0;
    bool touches_memory = false;
    for (auto [output, address] : zip(constraints, operands)) {
        touches_memory |= output.isIndirect || is_contained(output.Codes, "{memory}");
        if (output.Type != InlineAsm::isOutput)
            continue;
        unsigned field = output.isIndirect ? 0 : next_field++;
        if (!output.hasMatchingInput())
            continue;
        Value *input = operands[output.MatchingInput];
        if (output.isIndirect) {
            builder.CreateAlignedStore(input, address, Align(1));
            continue;
        }
        Type *type = several ? several->getElementType(field) : call->getType();
        if (input->getType() != type && !CastInst::isBitOrNoopPointerCastable(input->getType(), type, call->getDataLayout()))
            return;
        input = builder.CreateBitOrPointerCast(input, type);
        result = several ? builder.CreateInsertValue(result, input, field) : input;
    }
    if (touches_memory)
        builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
    if (result)
        call->replaceAllUsesWith(result);
    call->eraseFromParent();
}

// LLVM's C interface can only add flags.
extern "C" void clift_forbid_reciprocal(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->setHasAllowReciprocal(false);
}

extern "C" const char *clift_opcode_name(LLVMValueRef value) {
    return Instruction::getOpcodeName(Operator::getOpcode(unwrap(value)));
}

// Replaces a variable that is only loaded and stored by values, which are searched backward from each load.
extern "C" void clift_promote(LLVMValueRef raw) {
    auto *variable = unwrap<AllocaInst>(raw);
    SmallVector<Instruction *> accesses(map_range(variable->users(), [](User *user) { return cast<Instruction>(user); }));
    auto is_whole = [&](Instruction *access) {
        return getLoadStorePointerOperand(access) && getLoadStoreType(access) == variable->getAllocatedType();
    };
    if (accesses.empty() || !all_of(accesses, is_whole) || !isAllocaPromotable(variable))
        return;
    SSAUpdater updater;
    LoadAndStorePromoter(accesses, updater).run(accesses);
    variable->eraseFromParent();
}

extern "C" unsigned clift_argument_alignment(LLVMValueRef call, unsigned index) {
    return unwrap<CallBase>(call)->getParamAlign(index).valueOrOne().value();
}

// The few things that LLVM's C API lacks.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

extern "C" bool clift_inline_call(LLVMValueRef call) {
    InlineFunctionInfo info;
    return InlineFunction(*unwrap<CallBase>(call), info, false, nullptr, /*InsertLifetime=*/false).isSuccess();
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

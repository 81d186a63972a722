// The metadata by which a checked build knows macros. `docs/binaries.md` describes it.

#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

// A node for each compile unit: the unit, and then a list of places for each discriminator from 1 on.
constexpr char MACROS[] = "clift.macros";

inline llvm::MDNode *make_place(llvm::LLVMContext &context, llvm::StringRef name, llvm::StringRef file, unsigned line,
                                unsigned column) {
    using namespace llvm;
    auto number = [&](unsigned it) { return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), it)); };
    return MDNode::get(context, {MDString::get(context, name), DIFile::get(context, file, ""), number(line), number(column)});
}

// Keeps what leads from a module back to its source: the text, and in checked builds the macros.

#pragma once

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "macros.h"
#include "texts.h"

// Functions are held back until the source ends. Places can then be changed for the IR, and no diagnostic sees that.
struct Places : clang::MultiplexConsumer {
    const clang::CodeGenAction &action;
    const Listener &listener;
    std::vector<clang::FunctionDecl *> held;

    Places(std::unique_ptr<clang::ASTConsumer> emitter, const clang::CodeGenAction &action, const Listener &listener)
        : MultiplexConsumer(std::move(emitter)), action(action), listener(listener) {}

    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        auto function = group.isSingleDecl() ? dyn_cast<clang::FunctionDecl>(group.getSingleDecl()) : nullptr;
        if (!function || !function->doesThisDeclarationHaveABody())
            return MultiplexConsumer::HandleTopLevelDecl(group);
        held.push_back(function);
        return true;
    }

    void HandleTranslationUnit(clang::ASTContext &context) override {
        if (context.getDiagnostics().hasErrorOccurred())
            return MultiplexConsumer::HandleTranslationUnit(context);
        clang::SourceManager &sources = context.getSourceManager();
        Texts texts(sources);
        Macros macros(sources, context.getLangOpts());
        // Coverage's map of regions is made from the same places, and needs the real ones.
        if (listener.is_checked && !action.getCompilerInstance().getCodeGenOpts().CoverageMapping) {
            for (clang::FunctionDecl *function : held)
                macros.find_in(function->getBody());
            macros.move_to_stand_ins();
        }
        for (clang::FunctionDecl *function : held)
            MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(function));
        MultiplexConsumer::HandleTranslationUnit(context);

        Module *module = action.getCodeGenerator()->GetModule();
        if (!module)
            return;
        bool is_covered = action.getCompilerInstance().getCodeGenOpts().CoverageMapping;
        texts.give(listener, *module, listener.is_checked || is_covered);
        macros.annotate(*module);
    }
};

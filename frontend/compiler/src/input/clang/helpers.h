// Chooses the functions that become IR.

#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "listener.h"

// Clang makes IR for every function that is not `static`, since another file may call it. This holds those back until
// the source ends, and then makes them `static` if they are many: clang skips those that nothing reaches.
struct Helpers : clang::MultiplexConsumer {
    const Listener &listener;
    std::vector<clang::FunctionDecl *> held;
    bool has_kernels = false;

    Helpers(std::unique_ptr<clang::ASTConsumer> emitter, const Listener &listener)
        : MultiplexConsumer(std::move(emitter)), listener(listener) {}

    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        auto function = group.isSingleDecl() ? dyn_cast<clang::FunctionDecl>(group.getSingleDecl()) : nullptr;
        if (!function || !function->doesThisDeclarationHaveABody())
            return MultiplexConsumer::HandleTopLevelDecl(group);
        if (function->getLangOpts().getOpenCLCompatibleVersion() >= 200)
            mend_null_queues(function->getBody());
        bool is_kernel = function->hasAttr<clang::DeviceKernelAttr>();
        has_kernels |= is_kernel;
        if (is_kernel && function->isInlined())
            export_inline_kernel(*function);
        // Clang would leave such a body to another file, which no program has.
        if (function->getASTContext().GetGVALinkageForFunction(function) == clang::GVA_AvailableExternally)
            function->dropAttr<clang::NoInlineAttr>();
        // A mangled name tells whether its function is `static`.
        bool is_mangled = function->getLangOpts().CPlusPlus || function->hasAttr<clang::OverloadableAttr>();
        if (is_kernel || is_mangled || function->isInlined() || !function->isExternallyVisible())
            return MultiplexConsumer::HandleTopLevelDecl(group);
        held.push_back(function);
        return true;
    }

    void HandleTranslationUnit(clang::ASTContext &context) override {
        size_t bytes = 0;
        for (clang::FunctionDecl *function : held)
            bytes += source_bytes(*function, context.getSourceManager());
        bool leaves_out = has_kernels && bytes > listener.max_helper_bytes;
        if (leaves_out)
            listener.left_out_helpers(listener.state);
        for (clang::FunctionDecl *function : held) {
            if (leaves_out)
                for (clang::FunctionDecl *declaration : function->redecls())
                    declaration->addAttr(clang::InternalLinkageAttr::CreateImplicit(context));
            MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(function));
        }
        MultiplexConsumer::HandleTranslationUnit(context);
    }

    // The host calls a kernel, so it needs a definition even if it is `inline`. Several objects may have that one.
    static void export_inline_kernel(clang::FunctionDecl &kernel) {
        for (clang::FunctionDecl *declaration : kernel.redecls()) {
            declaration->setInlineSpecified(false);
            declaration->addAttr(clang::WeakAttr::CreateImplicit(kernel.getASTContext()));
        }
    }

    // Clang takes the zero in `queue == 0` for a null pointer, and crashes when it makes IR for it.
    static void mend_null_queues(clang::Stmt *body) {
        SmallVector<clang::Stmt *> pending{body};
        while (!pending.empty()) {
            clang::Stmt *statement = pending.pop_back_val();
            if (!statement)
                continue;
            auto conversion = dyn_cast<clang::CastExpr>(statement);
            if (conversion && conversion->getCastKind() == clang::CK_NullToPointer && conversion->getType()->isQueueT())
                conversion->setCastKind(clang::CK_ZeroToOCLOpaqueType);
            if (auto block = dyn_cast<clang::BlockExpr>(statement))
                pending.push_back(block->getBody());
            pending.append(statement->child_begin(), statement->child_end());
        }
    }

    static size_t source_bytes(const clang::FunctionDecl &function, const clang::SourceManager &sources) {
        auto [first_file, start] = sources.getDecomposedExpansionLoc(function.getBeginLoc());
        auto [last_file, end] = sources.getDecomposedExpansionLoc(function.getEndLoc());
        return 1 + (first_file == last_file ? end - start : 0);
    }
};

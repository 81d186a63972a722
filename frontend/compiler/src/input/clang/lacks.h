// Tells Rust what a source lacked, so that it can be compiled again with that, and admits `const` at file scope.

#pragma once

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/SemaConsumer.h>

#include "listener.h"

// Clang asks this about each name that neither the source nor its own table of builtins has.
struct UndeclaredNames : clang::ExternalSemaSource {
    const Listener &listener;

    UndeclaredNames(const Listener &listener) : listener(listener) {}

    bool LookupUnqualified(clang::LookupResult &lookup, clang::Scope *) override {
        const clang::IdentifierInfo *name = lookup.getLookupName().getAsIdentifierInfo();
        if (name && !lookup.isForRedeclaration() && lookup.getLookupKind() == clang::Sema::LookupOrdinaryName)
            listener.lacked_name(listener.state, name->getName());
        return false;
    }
};

// Writes the log, and notes a variable that was refused for being outside the `constant` address space.
struct Printer : clang::TextDiagnosticPrinter {
    const Listener &listener;

    Printer(raw_ostream &stream, clang::DiagnosticOptions &options, const Listener &listener)
        : TextDiagnosticPrinter(stream, options), listener(listener) {}

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
        if (diagnostic.getID() == clang::diag::err_opencl_global_invalid_addr_space)
            listener.lacked_const_globals(listener.state);
        TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    }
};

// Clang allows variables in the global address space by the language's version alone, and it checks a variable when
// the parser has just read the token after the declarator. So a source in OpenCL C 1.2 counts as 2.0 at those tokens,
// and keeps every other rule.
struct ConstGlobals {
    bool follows_parenthesis = false;

    void see(const clang::Token &token, clang::LangOptions &language) {
        bool ends_variable = token.isOneOf(clang::tok::semi, clang::tok::comma) && !follows_parenthesis;
        language.OpenCLVersion = ends_variable || token.is(clang::tok::equal) ? 200 : 120;
        follows_parenthesis = token.is(clang::tok::r_paren);
    }

    // Refuses the variables that came in that way and are not `const`.
    static void refuse_mutable(const clang::DeclContext &scope, clang::ASTContext &context) {
        for (const clang::Decl *declaration : scope.decls()) {
            if (auto function = dyn_cast<clang::FunctionDecl>(declaration))
                refuse_mutable(*function, context);
            auto variable = dyn_cast<clang::VarDecl>(declaration);
            if (!variable || variable->isInvalidDecl() || !variable->hasGlobalStorage())
                continue;
            clang::QualType type = context.getBaseElementType(variable->getType());
            if (type.getAddressSpace() != clang::LangAS::opencl_global || type.isConstQualified())
                continue;
            int kind = variable->isStaticLocal() ? 1 : variable->hasExternalStorage() ? 2 : 0;
            context.getDiagnostics().Report(variable->getLocation(), clang::diag::err_opencl_global_invalid_addr_space)
                << kind << "constant";
        }
    }
};

struct Lacks : clang::SemaConsumer {
    const Listener &listener;

    Lacks(const Listener &listener) : listener(listener) {}

    void InitializeSema(clang::Sema &sema) override {
        sema.addExternalSource(makeIntrusiveRefCnt<UndeclaredNames>(listener));
    }

    void HandleTranslationUnit(clang::ASTContext &context) override {
        if (listener.admits_const_globals)
            ConstGlobals::refuse_mutable(*context.getTranslationUnitDecl(), context);
    }
};

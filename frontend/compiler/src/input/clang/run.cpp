// Runs clang on one source, since its C API cannot emit IR. `mod.rs` is the other half.

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <llvm/IR/Module.h>

#include "coverage.h"
#include "disk.h"
#include "helpers.h"
#include "lacks.h"
#include "places.h"

namespace {

// Clang warns of a pragma for an extension that it does not know, or knows only in later versions of the language. The
// device has those whose macros the prelude defined, even if it took them back.
struct ExtensionPragmas : clang::PPCallbacks {
    clang::Preprocessor &preprocessor;

    ExtensionPragmas(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

    void PragmaOpenCLExtension(clang::SourceLocation start, const clang::IdentifierInfo *name,
                               clang::SourceLocation end, unsigned) override {
        if (!name->hadMacroDefinition())
            return;
        auto &diagnostics = preprocessor.getDiagnostics();
        diagnostics.pushMappings(start);
        for (auto id : {clang::diag::warn_pragma_unknown_extension, clang::diag::warn_pragma_unsupported_extension})
            diagnostics.setSeverity(id, clang::diag::Severity::Ignored, start);
        diagnostics.popMappings(end);
    }
};

// Clang makes a builtin's declarations only when it finds no other of that name, so a program's own overload would hide
// them. This declares them first, when it sees a name and `overloadable` in one declaration.
struct Overloads {
    SmallVector<clang::IdentifierInfo *> functions;
    clang::IdentifierInfo *last_name = nullptr;
    bool is_overloadable = false;

    void see(const clang::Token &token, clang::CompilerInstance &compiler, const Listener &listener) {
        if (last_name && token.is(clang::tok::l_paren))
            functions.push_back(last_name);
        last_name = token.is(clang::tok::identifier) ? token.getIdentifierInfo() : nullptr;
        if (last_name && (last_name->isStr("overloadable") || last_name->isStr("__overloadable__")))
            is_overloadable = !compiler.getSourceManager().isInSystemHeader(token.getLocation());
        while (is_overloadable && !functions.empty()) {
            // The program's overload would also hide that the source lacks a builtin which clang does not have.
            listener.lacked_name(listener.state, functions.back()->getName());
            declare_builtins(functions.pop_back_val(), token.getLocation(), compiler.getSema());
        }
        if (token.is(clang::tok::semi) || token.is(clang::tok::l_brace))
            *this = {};
    }

    static void declare_builtins(clang::IdentifierInfo *name, clang::SourceLocation place, clang::Sema &sema) {
        clang::LookupResult builtins(sema, name, place, clang::Sema::LookupOrdinaryName);
        bool is_declared = sema.IdResolver.begin(name) != sema.IdResolver.end();
        if (is_declared || !sema.TUScope || !sema.LookupBuiltin(builtins))
            return;
        for (clang::NamedDecl *builtin : builtins)
            if (builtin->hasAttr<clang::OverloadableAttr>())
                sema.PushOnScopeChains(builtin, sema.TUScope, /*AddToContext=*/false);
    }
};

struct Action : clang::EmitLLVMOnlyAction {
    const Listener &listener;
    // The tokens that macros have made since the last one that came from a file.
    size_t expansion = 0;
    Overloads overloads;
    ConstGlobals const_globals;
    LineNotes line_notes;

    Action(LLVMContext *context, const Listener &listener) : EmitLLVMOnlyAction(context), listener(listener) {}

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, StringRef file) override {
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<Lacks>(listener));
        if (compiler.getCodeGenOpts().hasProfileClangInstr())
            consumers.push_back(std::make_unique<VectorConditions>());
        if (compiler.getCodeGenOpts().CoverageMapping)
            line_notes.watch(compiler.getPreprocessor());
        SharedTokenWatcher watcher(compiler.getPreprocessor());
        auto emitter = std::make_unique<Places>(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file), *this, listener);
        consumers.push_back(std::make_unique<Helpers>(std::move(emitter), listener));
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }

    bool BeginSourceFileAction(clang::CompilerInstance &compiler) override {
        auto &preprocessor = compiler.getPreprocessor();
        preprocessor.addPPCallbacks(std::make_unique<ExtensionPragmas>(preprocessor));
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([this, &compiler](const clang::Token &token) {
            if (listener.admits_const_globals)
                const_globals.see(token, compiler.getLangOpts());
            overloads.see(token, compiler, listener);
            if (token.getLocation().isMacroID() && ++expansion > listener.max_expansion)
                listener.expanded_too_far();
            if (token.getLocation().isFileID() && token.isNot(clang::tok::eof))
                expansion = 0;
        });
        return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
    }
};

} // namespace

// Gives null if there were errors. Files in memory hide those on disk, and the first of two with one name wins.
extern "C" LLVMModuleRef clift_clang(LLVMContextRef context, const char *const *arguments, size_t argument_count,
                                     const MemoryFile *files, size_t file_count, const Listener *listener) {
    auto memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
    auto overlay = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(makeIntrusiveRefCnt<Disk>(*listener));
    overlay->pushOverlay(memory);
    // Clang takes quadratic time over a last line that has no end, and a program pasted into C strings is one such line.
    for (const MemoryFile &file : ArrayRef(files, file_count))
        memory->addFile(file.name.text(), 0, MemoryBuffer::getMemBufferCopy(file.contents.text().str() + '\n'));

    std::string log;
    raw_string_ostream stream(log);
    clang::DiagnosticOptions plain;
    clang::DiagnosticsEngine early(clang::DiagnosticIDs::create(), plain,
                                   new clang::TextDiagnosticPrinter(stream, plain));
    clang::CompilerInstance compiler;
    std::unique_ptr<Module> module;
    if (clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, argument_count}, early)) {
        compiler.setVirtualFileSystem(overlay);
        compiler.createDiagnostics(new Printer(stream, compiler.getDiagnosticOpts(), *listener));
        compiler.setVerboseOutputStream(stream);
        Action action(unwrap(context), *listener);
        if (compiler.ExecuteAction(action))
            module = action.takeModule();
        if (module && compiler.getCodeGenOpts().CoverageMapping)
            action.line_notes.add_to(*module, compiler.getSourceManager(), compiler.getLangOpts());
    }
    listener->log(listener->state, StringRef(log));
    return wrap(module.release());
}

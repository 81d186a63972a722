// Runs clang on one source, since its C API cannot emit IR. `clang.rs` is the other half.

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

struct Bytes {
    const char *start;
    size_t length;

    Bytes(StringRef text) : start(text.data()), length(text.size()) {}
    StringRef text() const { return {start, length}; }
};

struct MemoryFile {
    Bytes name, contents;
};

struct DiskFile {
    int error;
    bool is_folder;
    uint64_t identity[2];
    int64_t modified;
    Bytes contents;
};

struct Listener {
    void *state;
    void (*log)(void *state, Bytes text);
    DiskFile (*look_up)(void *state, Bytes path);
    size_t max_expansion;
    void (*expanded_too_far)();
    size_t max_helper_bytes;
    void (*left_out_helpers)(void *state);
};

namespace {

// The file system as the listener reads it.
class Disk : public vfs::ProxyFileSystem {
public:
    Disk(const Listener &listener) : ProxyFileSystem(vfs::getRealFileSystem()), listener(listener) {}

    ErrorOr<vfs::Status> status(const Twine &path) override {
        auto file = look_up(path);
        return file ? file->status() : file.getError();
    }

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        auto file = look_up(path);
        if (!file || file->facts.isDirectory())
            return file ? std::make_error_code(std::errc::no_such_file_or_directory) : file.getError();
        return std::make_unique<File>(*file);
    }

private:
    struct File : vfs::File {
        vfs::Status facts;
        StringRef contents;

        File(vfs::Status facts, StringRef contents) : facts(facts), contents(contents) {}
        ErrorOr<vfs::Status> status() override { return facts; }
        std::error_code close() override { return {}; }
        ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
            return MemoryBuffer::getMemBufferCopy(contents, name);
        }
    };

    ErrorOr<File> look_up(const Twine &path) {
        DiskFile file = listener.look_up(listener.state, StringRef(path.str()));
        if (file.error)
            return std::error_code(file.error, std::generic_category());
        auto type = file.is_folder ? sys::fs::file_type::directory_file : sys::fs::file_type::regular_file;
        vfs::Status facts(path, {file.identity[0], file.identity[1]}, sys::toTimePoint(file.modified), 0, 0,
                          file.contents.length, type, sys::fs::all_read);
        return File(facts, file.contents.text());
    }

    const Listener &listener;
};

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
        bool is_kernel = function->hasAttr<clang::DeviceKernelAttr>();
        has_kernels |= is_kernel;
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

    static size_t source_bytes(const clang::FunctionDecl &function, const clang::SourceManager &sources) {
        auto [first_file, start] = sources.getDecomposedExpansionLoc(function.getBeginLoc());
        auto [last_file, end] = sources.getDecomposedExpansionLoc(function.getEndLoc());
        return 1 + (first_file == last_file ? end - start : 0);
    }
};

// Clang warns of a pragma for an extension that it does not know, or knows only in later versions of the language. The
// device has those whose macros are defined.
struct ExtensionPragmas : clang::PPCallbacks {
    clang::Preprocessor &preprocessor;

    ExtensionPragmas(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

    void PragmaOpenCLExtension(clang::SourceLocation start, const clang::IdentifierInfo *name,
                               clang::SourceLocation end, unsigned) override {
        if (!name->hasMacroDefinition())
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

    void see(const clang::Token &token, clang::CompilerInstance &compiler) {
        if (last_name && token.is(clang::tok::l_paren))
            functions.push_back(last_name);
        last_name = token.is(clang::tok::identifier) ? token.getIdentifierInfo() : nullptr;
        if (last_name && (last_name->isStr("overloadable") || last_name->isStr("__overloadable__")))
            is_overloadable = !compiler.getSourceManager().isInSystemHeader(token.getLocation());
        while (is_overloadable && !functions.empty())
            declare_builtins(functions.pop_back_val(), token.getLocation(), compiler.getSema());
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

    Action(LLVMContext *context, const Listener &listener) : EmitLLVMOnlyAction(context), listener(listener) {}

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, StringRef file) override {
        return std::make_unique<Helpers>(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file), listener);
    }

    bool BeginSourceFileAction(clang::CompilerInstance &compiler) override {
        auto &preprocessor = compiler.getPreprocessor();
        preprocessor.addPPCallbacks(std::make_unique<ExtensionPragmas>(preprocessor));
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([this, &compiler](const clang::Token &token) {
            overloads.see(token, compiler);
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
        compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
        compiler.setVerboseOutputStream(stream);
        Action action(unwrap(context), *listener);
        if (compiler.ExecuteAction(action))
            module = action.takeModule();
    }
    listener->log(listener->state, StringRef(log));
    return wrap(module.release());
}

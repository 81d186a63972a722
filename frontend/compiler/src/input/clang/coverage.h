// What clang needs from us so that its coverage mapping suits OpenCL C.

#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include "listener.h"

using TokenWatcher = unique_function<void(const clang::Token &)>;

// The preprocessor has no way to get its watcher back. An explicit instantiation may name a private member.
TokenWatcher &watcher_of(clang::Preprocessor &preprocessor);
template <TokenWatcher clang::Preprocessor::*Member> struct WatcherAccess {
    friend TokenWatcher &watcher_of(clang::Preprocessor &preprocessor) { return preprocessor.*Member; }
};
template struct WatcherAccess<&clang::Preprocessor::OnToken>;

// A preprocessor has one watcher of tokens, and clang sets its own to find the lines that hold only comments. A watcher
// that is set while this lives joins the earlier one.
struct SharedTokenWatcher {
    TokenWatcher &current;
    TokenWatcher earlier;

    SharedTokenWatcher(clang::Preprocessor &preprocessor)
        : current(watcher_of(preprocessor)), earlier(std::exchange(current, {})) {}

    ~SharedTokenWatcher() {
        if (!current) {
            current = std::move(earlier);
            return;
        }
        current = [first = std::move(earlier), second = std::move(current)](const clang::Token &token) mutable {
            first(token);
            second(token);
        };
    }
};

// On vectors, `?:`, `&&` and `||` evaluate all their operands and never branch. Clang's mapping takes them for branches,
// of which one arm would never seem to run. It looks only at the written form of a pseudo-object expression, and code is
// made only of the other form, so each such operator is wrapped in one.
struct VectorConditions : clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *declaration : group)
            visit(declaration);
        return true;
    }

    static void visit(clang::Decl *declaration) {
        if (auto function = dyn_cast<clang::FunctionDecl>(declaration); function && !function->isTemplated())
            hide_within(function->getBody(), function->getASTContext());
        else if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(declaration))
            for_each(cast<clang::DeclContext>(declaration)->decls(), visit);
    }

    // The operand that decides whether the others are evaluated, if there is one.
    static clang::Expr *condition_of(clang::Stmt *statement) {
        if (auto choice = dyn_cast<clang::AbstractConditionalOperator>(statement))
            return choice->getCond();
        auto operation = dyn_cast<clang::BinaryOperator>(statement);
        return operation && operation->isLogicalOp() ? operation->getLHS() : nullptr;
    }

    static bool is_vector_condition(clang::Stmt *statement) {
        clang::Expr *condition = condition_of(statement);
        return condition && condition->getType()->isVectorType();
    }

    static void hide_within(clang::Stmt *root, clang::ASTContext &context) {
        SmallVector<clang::Stmt *> pending{root};
        while (!pending.empty()) {
            clang::Stmt *statement = pending.pop_back_val();
            if (!statement || isa<clang::PseudoObjectExpr>(statement))
                continue;
            if (auto block = dyn_cast<clang::BlockExpr>(statement))
                pending.push_back(block->getBody());
            for (clang::Stmt *&child : statement->children())
                if (child && is_vector_condition(child))
                    child = hidden(cast<clang::Expr>(child), context);
                else
                    pending.push_back(child);
        }
    }

    // The written form lists the parts that do branch, and the names and numbers, which show where macros are used.
    static clang::Expr *hidden(clang::Expr *whole, clang::ASTContext &context) {
        SmallVector<clang::Expr *> parts;
        SmallVector<clang::Stmt *> pending{whole};
        while (!pending.empty()) {
            clang::Stmt *part = pending.pop_back_val();
            bool branches = isa<clang::StmtExpr>(part) || (condition_of(part) && !is_vector_condition(part));
            if (branches || part->children().empty()) {
                hide_within(part, context);
                parts.push_back(cast<clang::Expr>(part));
            } else {
                copy_if(part->children(), std::back_inserter(pending), [](clang::Stmt *child) { return child; });
            }
        }
        std::reverse(parts.begin(), parts.end());
        auto written = clang::ParenListExpr::Create(context, whole->getBeginLoc(), parts, whole->getEndLoc());
        return clang::PseudoObjectExpr::Create(context, written, whole, 0);
    }
};

// Leaves two tables in a module, with which `coverage/map.rs` reads the lines of the mapping. Their rows start with a
// file's name and a line's number as the mapping has them: it tidies names, and pays no heed to `#line`.
class LineNotes {
public:
    void watch(clang::Preprocessor &preprocessor) { preprocessor.addPPCallbacks(std::make_unique<Skips>(skip_ends)); }

    void add_to(Module &module, clang::SourceManager &sources, const clang::LangOptions &language) const {
        auto add_row = [&](StringRef table, clang::FileID file, unsigned line, ArrayRef<StringRef> more) {
            clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
            if (!entry)
                return;
            SmallString<128> name = entry->getName();
            sys::path::remove_dots(name, /*remove_dot_dot=*/true);
            auto cell = [&](StringRef text) -> Metadata * { return MDString::get(module.getContext(), text); };
            SmallVector<Metadata *> cells{cell(name), cell(std::to_string(line))};
            append_range(cells, map_range(more, cell));
            module.getOrInsertNamedMetadata(table)->addOperand(MDNode::get(module.getContext(), cells));
        };

        // From each of these lines on, the rest of the program uses this name and number.
        auto add_numbers = [&](clang::FileID file, unsigned line, bool is_renumbered) {
            clang::PresumedLoc place = sources.getPresumedLoc(sources.translateLineCol(file, line, 1), is_renumbered);
            if (place.isValid())
                add_row("clift.line_numbers", file, line, {place.getFilename(), std::to_string(place.getLine())});
        };
        for (unsigned index = 1; index < sources.local_sloc_entry_size(); index++)
            if (const auto &entry = sources.getLocalSLocEntry(index); entry.isFile())
                add_numbers(sources.getFileID(clang::SourceLocation::getFromRawEncoding(entry.getOffset())), 1, false);
        for (auto &[file, directives] : sources.getLineTable())
            for (const clang::LineEntry &directive : directives)
                add_numbers(file, sources.getLineNumber(file, directive.FileOffset) + 1, true);

        // The first line of code after each piece of text that the preprocessor skipped.
        for (clang::SourceLocation end : skip_ends) {
            auto [file, offset] = sources.getDecomposedLoc(end);
            StringRef text = sources.getBufferData(file);
            clang::Lexer lexer(sources.getLocForStartOfFile(file), language, text.begin(), text.begin() + offset, text.end());
            clang::Token next;
            lexer.LexFromRawLexer(next);
            if (next.isNot(clang::tok::hash))
                add_row("clift.resumed_lines", file, sources.getSpellingLineNumber(next.getLocation()), {});
        }
    }

private:
    struct Skips : clang::PPCallbacks {
        std::vector<clang::SourceLocation> &ends;

        Skips(std::vector<clang::SourceLocation> &ends) : ends(ends) {}
        void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override { ends.push_back(range.getEnd()); }
    };

    std::vector<clang::SourceLocation> skip_ends;
};

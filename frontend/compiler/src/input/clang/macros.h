// Records which macros each instruction came from.
//
// Clang's debug locations give only the place where the outermost macro is used. So before any IR is made, each
// expression from a macro is moved to a stand-in place: it has the same file and line, and a column of its own past the
// end of that line. Afterwards the column says which expression an instruction belongs to, and is put right again.

#pragma once

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/IR/InstIterator.h>

#include "../../llvm/places.h"

inline Metadata *place_node(LLVMContext &context, StringRef name, clang::PresumedLoc place) {
    return make_place(context, name, place.getFilename(), place.getLine(), place.getColumn());
}

class Macros {
    using Location = clang::SourceLocation;

public:
    Macros(clang::SourceManager &sources, const clang::LangOptions &language) : sources(sources), language(language) {}

    void find_in(clang::Stmt *body) {
        // Clang gives `a[i]` and `f(x)` the place of `a` and `f`, so those are visited with the closing bracket.
        SmallVector<std::pair<clang::Stmt *, Location>> pending{{body, {}}};
        while (!pending.empty()) {
            auto [node, bracket] = pending.pop_back_val();
            if (!node)
                continue;
            visit(node, bracket);
            if (auto subscript = dyn_cast<clang::ArraySubscriptExpr>(node); subscript && bracket.isInvalid())
                bracket = subscript->getRBracketLoc();
            else if (auto call = dyn_cast<clang::CallExpr>(node))
                bracket = calls.emplace_back(call)->getRParenLoc();
            else if (!isa<clang::ArraySubscriptExpr, clang::ImplicitCastExpr, clang::MemberExpr>(node))
                bracket = {};
            if (auto block = dyn_cast<clang::BlockExpr>(node))
                pending.push_back({block->getBody(), {}});
            for (clang::Stmt *child : node->children())
                pending.push_back({child, std::exchange(bracket, {})});
        }
    }

    // The stand-ins lie in a file of spaces, whose lines are renumbered as `#line` would.
    void move_to_stand_ins() {
        std::string spaces;
        for (auto &[place, line] : lines) {
            line.marker = spaces.size();
            spaces += '\n' + std::string(line.first_column + line.expressions.size(), ' ') + '\n';
        }
        clang::FileID file = sources.createFileID(MemoryBuffer::getMemBufferCopy(spaces, "<macros>"));
        if (file.isInvalid())
            return lines.clear();
        for (auto &[place, line] : lines) {
            Location marker = sources.getLocForStartOfFile(file).getLocWithOffset(line.marker);
            int name = sources.getLineTableFilenameID(place.first);
            sources.AddLineNote(marker, place.second, name, false, false, clang::SrcMgr::C_User);
            for (auto [index, expression] : enumerate(line.expressions))
                expression.move_to(marker.getLocWithOffset(line.first_column + index));
        }
        // A call remembers where its callee starts, and looks again only when this is set.
        for (clang::CallExpr *call : reverse(calls))
            call->setUsesMemberSyntax(call->usesMemberSyntax());
    }

    void annotate(Module &module) {
        if (lines.empty() || module.debug_compile_units().empty())
            return;
        LLVMContext &context = module.getContext();
        std::vector<Metadata *> table{*module.debug_compile_units_begin()};
        for (Function &function : module)
            for (Instruction &instruction : instructions(function)) {
                DILocation *location = instruction.getDebugLoc();
                Expression *expression = location ? expression_at(*location) : nullptr;
                if (!expression)
                    continue;
                if (!expression->number) {
                    expression->number = table.size();
                    table.push_back(describe(context, expression->token));
                }
                auto scope = DILexicalBlockFile::get(context, location->getScope(), location->getFile(), expression->number);
                instruction.setDebugLoc(DILocation::get(context, location->getLine(), expression->column, scope));
            }
        module.getOrInsertNamedMetadata(MACROS)->addOperand(MDNode::get(context, table));
    }

private:
    static constexpr size_t LAST_COLUMN = UINT16_MAX;

    struct Expression {
        Location token;
        unsigned column;
        std::function<void(Location)> move_to;
        unsigned number = 0;
    };

    struct Line {
        size_t first_column = 0, marker = 0;
        std::vector<Expression> expressions;
    };

    void visit(clang::Stmt *node, Location bracket) {
        using namespace clang;
        note(node, bracket, &DeclRefExpr::getLocation, &DeclRefExpr::setLocation);
        note(node, bracket, &MemberExpr::getMemberLoc, &MemberExpr::setMemberLoc);
        note(node, bracket, &ParenExpr::getLParen, &ParenExpr::setLParen);
        note(node, bracket, &CStyleCastExpr::getLParenLoc, &CStyleCastExpr::setLParenLoc);
        note(node, bracket, &clang::UnaryOperator::getOperatorLoc, &clang::UnaryOperator::setOperatorLoc);
        note(node, bracket, &clang::BinaryOperator::getOperatorLoc, &clang::BinaryOperator::setOperatorLoc);
        note(node, bracket, &IfStmt::getIfLoc, &IfStmt::setIfLoc);
        note(node, bracket, &ForStmt::getForLoc, &ForStmt::setForLoc);
        note(node, bracket, &WhileStmt::getWhileLoc, &WhileStmt::setWhileLoc);
        note(node, bracket, &DoStmt::getDoLoc, &DoStmt::setDoLoc);
        note(node, bracket, &SwitchStmt::getSwitchLoc, &SwitchStmt::setSwitchLoc);
    }

    template <class Node>
    void note(clang::Stmt *any, Location bracket, Location (Node::*get)() const, void (Node::*set)(Location)) {
        auto node = dyn_cast<Node>(any);
        if (!node || !(node->*get)().isMacroID())
            return;
        Location in_file = sources.getFileLoc((node->*get)());
        clang::PresumedLoc place = sources.getPresumedLoc(in_file);
        if (place.isInvalid())
            return;
        Line &line = lines[{place.getFilename(), place.getLine()}];
        if (!line.first_column) {
            auto [file, offset] = sources.getDecomposedLoc(in_file);
            StringRef rest = sources.getBufferData(file).substr(offset);
            line.first_column = std::min(place.getColumn() + std::min(rest.find('\n'), rest.size()), LAST_COLUMN);
        }
        if (line.first_column + line.expressions.size() < LAST_COLUMN)
            line.expressions.push_back({beside((node->*get)(), bracket), place.getColumn(),
                                        [node, set](Location stand_in) { (node->*set)(stand_in); }});
    }

    // Where a token stands in the text that holds the bracket. For `p[i]` in a macro that is the parameter `p`, and not
    // the argument that replaced it.
    Location beside(Location token, Location bracket) const {
        if (bracket.isInvalid())
            return token;
        Location climbed = token;
        while (sources.isMacroArgExpansion(bracket) && sources.isMacroArgExpansion(climbed)) {
            bracket = sources.getImmediateSpellingLoc(bracket);
            climbed = sources.getImmediateSpellingLoc(climbed);
        }
        while (climbed.isMacroID() && sources.getFileID(climbed) != sources.getFileID(bracket))
            climbed = sources.getImmediateExpansionRange(climbed).getBegin();
        return sources.getFileID(climbed) == sources.getFileID(bracket) ? climbed : token;
    }

    Expression *expression_at(const DILocation &location) {
        auto found = lines.find({location.getFilename(), location.getLine()});
        if (found == lines.end())
            return nullptr;
        size_t index = location.getColumn() - found->second.first_column;
        return index < found->second.expressions.size() ? &found->second.expressions[index] : nullptr;
    }

    // A place in each macro, the innermost first, and then the place where the outermost is used.
    MDNode *describe(LLVMContext &context, Location token) const {
        SmallVector<Metadata *> places;
        while (token.isMacroID()) {
            if (sources.isMacroArgExpansion(token)) {
                token = sources.getImmediateSpellingLoc(token);
                continue;
            }
            Location written = sources.getSpellingLoc(token);
            if (is_users_text(written) && !is_mere_name(token)) {
                StringRef name = clang::Lexer::getImmediateMacroName(token, sources, language);
                places.push_back(place_node(context, name, sources.getPresumedLoc(written)));
            }
            token = sources.getImmediateExpansionRange(token).getBegin();
        }
        places.push_back(place_node(context, "", sources.getPresumedLoc(token)));
        return MDNode::get(context, places);
    }

    // Macros from options, pasted tokens and our own macros have no line that a user could open.
    bool is_users_text(Location written) const {
        return sources.getFileEntryRefForID(sources.getFileID(written)) && !sources.isInSystemHeader(written);
    }

    // A macro of one line with no parameters, such as a short word for a barrier, says no more than its use does.
    bool is_mere_name(Location token) const {
        clang::FileID expansion = sources.getFileID(token);
        const auto &facts = sources.getSLocEntry(expansion).getExpansion();
        StringRef body(sources.getCharacterData(facts.getSpellingLoc()), sources.getFileIDSize(expansion));
        return !facts.isFunctionMacroExpansion() && !body.contains('\n');
    }

    clang::SourceManager &sources;
    const clang::LangOptions &language;
    std::map<std::pair<StringRef, unsigned>, Line> lines;
    std::vector<clang::CallExpr *> calls;
};

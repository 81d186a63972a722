// Gathers the text that a program was compiled from, under the names and line numbers that its debug locations have.

#pragma once

#include <clang/Basic/SourceManager.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <llvm/IR/DebugInfo.h>

#include "listener.h"

class Texts {
public:
    // Gives a new name to the lines after a `#line` that repeats numbers, so that a name and a number mean one line.
    Texts(clang::SourceManager &sources) : sources(sources) {
        std::map<clang::FileID, MutableArrayRef<clang::LineEntry>> directives;
        for (auto &[file, entries] : sources.getLineTable())
            directives[file] = entries;
        std::vector<clang::FileID> renumbered;
        for (clang::FileID file : users_files()) {
            auto found = directives.find(file);
            size_t end = found == directives.end() ? StringRef::npos : found->second.front().FileOffset;
            files[name_of(file)].try_emplace(1, Piece{origin_of(file), lines_between(file, 0, end)});
            if (found != directives.end())
                renumbered.push_back(file);
        }
        for (clang::FileID file : renumbered) {
            auto entries = directives[file];
            for (auto [index, entry] : enumerate(entries))
                add(file, entry, index + 1 < entries.size() ? entries[index + 1].FileOffset : StringRef::npos);
        }
    }

    // Hands over every piece, or else only those of the files that the module has code from.
    void give(const Listener &listener, const Module &module, bool all) const {
        StringSet<> with_code;
        if (!all) {
            DebugInfoFinder finder;
            finder.processModule(module);
            for (DIScope *scope : concat<DIScope *>(finder.scopes(), finder.subprograms()))
                with_code.insert(scope->getFilename());
        }
        for (auto &[name, pieces] : files)
            if (all || with_code.contains(name))
                for (auto &[first_line, piece] : pieces)
                    if (!piece.text.empty())
                        listener.saw_text(listener.state, StringRef(name), piece.origin, first_line, piece.text);
    }

private:
    struct Piece {
        Origin origin;
        StringRef text;
    };
    // By the number of their first line.
    using Pieces = std::map<uint32_t, Piece>;

    std::vector<clang::FileID> users_files() const {
        std::vector<clang::FileID> found;
        for (unsigned index = 1; index < sources.local_sloc_entry_size(); index++) {
            const auto &entry = sources.getLocalSLocEntry(index);
            if (!entry.isFile())
                continue;
            clang::FileID file = sources.getFileID(clang::SourceLocation::getFromRawEncoding(entry.getOffset()));
            if (sources.getFileEntryRefForID(file) && !StringRef(name_of(file)).starts_with(OWN_FOLDER))
                found.push_back(file);
        }
        return found;
    }

    std::string name_of(clang::FileID file) const {
        return sources.getPresumedLoc(sources.getLocForStartOfFile(file), /*UseLineDirectives=*/false).getFilename();
    }

    // LLVM gives its files in memory the highest number of a device.
    Origin origin_of(clang::FileID file) const {
        bool is_in_memory = sources.getFileEntryRefForID(file)->getUniqueID().getDevice() == UINT64_MAX;
        return is_in_memory ? Origin::Given : Origin::Included;
    }

    // The text from `start` on, without the line that `end` is in.
    StringRef lines_between(clang::FileID file, size_t start, size_t end) const {
        StringRef text = sources.getBufferData(file);
        if (end != StringRef::npos)
            return text.slice(start, text.find_last_of("\r\n", end) + 1);
        // Files in memory were given one more end of line.
        return text.drop_back(origin_of(file) == Origin::Given).substr(start);
    }

    void add(clang::FileID file, clang::LineEntry &directive, size_t end) {
        StringRef whole = sources.getBufferData(file);
        size_t start = std::min(whole.find_first_of("\r\n", directive.FileOffset), whole.size());
        start += whole.substr(start).starts_with("\r\n") ? 2 : 1;
        std::string own_name = name_of(file);
        std::string name = directive.FilenameID < 0 ? own_name : sources.getLineTable().getFilename(directive.FilenameID).str();
        Piece piece{name == own_name ? origin_of(file) : Origin::Named, lines_between(file, start, end)};
        if (piece.text.trim().empty())
            return;
        unsigned &repeats = repeats_of[name];
        auto current = [&] { return repeats ? name + " <" + std::to_string(repeats + 1) + ">" : name; };
        while (!fits(files[current()], directive.LineNo, piece.text))
            repeats++;
        files[current()].insert_or_assign(directive.LineNo, piece);
        if (repeats)
            directive.FilenameID = sources.getLineTableFilenameID(current());
    }

    static bool fits(const Pieces &pieces, uint32_t first_line, StringRef text) {
        auto end_of = [](uint32_t first_line, StringRef text) {
            text = text.rtrim();
            return uint64_t(first_line) + std::max(text.count('\n'), text.count('\r')) + !text.empty();
        };
        auto after = pieces.upper_bound(first_line);
        if (after != pieces.end() && end_of(first_line, text) > after->first)
            return false;
        if (after == pieces.begin())
            return true;
        auto &[line, before] = *std::prev(after);
        return (line == first_line && before.text == text) || end_of(line, before.text) <= first_line;
    }

    clang::SourceManager &sources;
    std::map<std::string, Pieces> files;
    StringMap<unsigned> repeats_of;
};

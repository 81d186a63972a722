// What crosses to and from Rust. `mod.rs` has the same types.

#pragma once

#include <llvm/ADT/StringRef.h>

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

// The folder of the text that comes before every source.
constexpr char OWN_FOLDER[] = "/<clift>/";

enum class Origin : uint8_t { Given, Included, Named };

struct Listener {
    void *state;
    void (*log)(void *state, Bytes text);
    DiskFile (*look_up)(void *state, Bytes path);
    size_t max_expansion;
    void (*expanded_too_far)();
    size_t max_helper_bytes;
    void (*left_out_helpers)(void *state);
    void (*lacked_name)(void *state, Bytes name);
    void (*lacked_const_globals)(void *state);
    bool admits_const_globals;
    bool is_checked;
    void (*saw_text)(void *state, Bytes name, Origin origin, uint32_t first_line, Bytes text);
};

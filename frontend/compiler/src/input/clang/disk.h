// Shows clang the file system as the listener reads it.

#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "listener.h"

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

#pragma once

// The files that a build can include, and a record of those that it tried.

#include <llvm/Support/VirtualFileSystem.h>

#include "protocol/messages.h"

namespace cuttle {

// Undoes what editors and file readers add: UTF-16, byte-order marks, Latin-1's no-break spaces,
// end-of-file padding, and backslashes in the paths of #include.
std::string cleanSource(llvm::StringRef text);

// The prelude and the embedded headers, over the real files as seen from `directory`. Each real
// path that is tried is added to `uses`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createSourceFiles(
    const std::vector<EmbeddedHeader>& headers, const std::string& directory,
    std::vector<FileUse>& uses);

}  // namespace cuttle

#pragma once

#include <dlfcn.h>

#include <filesystem>

namespace cuttle {

// The folder of Cuttle's private parts (compiler, built-ins, emulator): lib/cuttle, where the
// caller is in lib/ or bin/, or nested in lib/cuttle/ or tests/bin/.
inline const std::filesystem::path& privateDirectory() {
  static const auto& directory = *new std::filesystem::path([] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&privateDirectory), &self);
    const std::filesystem::path file = self.dli_fname;
    const auto binary = std::filesystem::canonical(
        file.filename().string().starts_with("libcuttle") ? file : "/proc/self/exe");
    const auto root = binary.parent_path().parent_path();
    const bool isNested = !std::filesystem::exists(root / "lib");
    return (isNested ? root.parent_path() : root) / "lib/cuttle";
  }());
  return directory;
}

}  // namespace cuttle

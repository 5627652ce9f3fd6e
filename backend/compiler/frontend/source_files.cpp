#include "frontend/source_files.h"

#include <cuttle/disk_cache.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include "frontend/prelude.h"
#include "protocol/limits.h"

namespace cuttle {
namespace {

class CleanFile : public llvm::vfs::File {
 public:
  CleanFile(const llvm::vfs::Status& status, llvm::StringRef bytes)
      : text_(cleanSource(bytes)),
        status_(llvm::vfs::Status::copyWithNewSize(status, text_.size())) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name,
                                                               int64_t /*size*/,
                                                               bool /*terminated*/,
                                                               bool /*isVolatile*/) override {
    return llvm::MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

 private:
  std::string text_;
  llvm::vfs::Status status_;
};

class RecordingFiles : public llvm::vfs::ProxyFileSystem {
 public:
  explicit RecordingFiles(std::vector<FileUse>& uses)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem()), uses_(uses) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    auto found = ProxyFileSystem::status(path);
    if (!found) uses_.push_back({path.str(), std::nullopt});
    return found;
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    const auto found = status(path);
    if (!found) return found.getError();
    if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
    // A device or a pipe might never end.
    if (!found->isRegularFile()) return std::make_error_code(std::errc::invalid_argument);
    if (found->getSize() > kMaxSourceBytes) return std::make_error_code(std::errc::file_too_large);
    const auto bytes = getUnderlyingFS().getBufferForFile(path, -1, false, true);
    if (!bytes) return bytes.getError();
    uses_.push_back({path.str(), digestOf((*bytes)->getBuffer())});
    return std::make_unique<CleanFile>(*found, (*bytes)->getBuffer());
  }

 private:
  std::vector<FileUse>& uses_;
};

}  // namespace

std::string cleanSource(llvm::StringRef text) {
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(llvm::ArrayRef(text.data(), text.size()))) {
    // clCreateProgramWithSource drops closing nulls, which may be half of the last character.
    std::string whole = text.str();
    whole.resize(whole.size() + whole.size() % 2);
    if (llvm::convertUTF16ToUTF8String(llvm::ArrayRef(whole.data(), whole.size()), converted)) {
      text = converted;
    }
  }
  constexpr llvm::StringRef kPadding("\0\x1A", 2);
  constexpr llvm::StringRef kMark = "\xEF\xBB\xBF";
  // Programs join several files into one source, so a mark may be anywhere outside a string.
  std::string clean;
  bool inString = false;
  for (const llvm::StringRef piece : llvm::split(text.rtrim(kPadding), kMark)) {
    if (inString) clean += kMark;
    clean += piece;
    const std::size_t line = piece.rfind('\n') + 1;
    inString = (line == 0 && inString) != (piece.substr(line).count('"') % 2 != 0);
  }
  return clean;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createSourceFiles(
    const std::vector<EmbeddedHeader>& headers, const std::string& directory,
    std::vector<FileUse>& uses) {
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<RecordingFiles>(uses));
  // A directory that was removed has no files, and neither has this one.
  if (directory.empty() || files->setCurrentWorkingDirectory(directory)) {
    std::ignore = files->setCurrentWorkingDirectory("/proc/self/fdinfo");
  }
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->pushOverlay(memory);
  memory->addFile(kPreludePath, 0, llvm::MemoryBuffer::getMemBuffer(preludeText()));
  // Of two headers with one name, the first stays.
  for (const EmbeddedHeader& header : headers) {
    if (header.name.empty()) continue;
    memory->addFile(header.name, 0, llvm::MemoryBuffer::getMemBufferCopy(cleanSource(header.text)));
  }
  return files;
}

}  // namespace cuttle

#include "frontend/source_files.h"

#include <cuttle/disk_cache.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Path.h>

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

constexpr llvm::StringRef kByteOrderMark = "\xEF\xBB\xBF";

// Of a literal or a line comment. It ends with its line if `closer` does not come first.
std::size_t lengthThrough(llvm::StringRef text, char closer) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != closer && text[at] != '\n') {
    if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    ++at;
  }
  return at + 1;
}

// The comment, the literal, the character beyond ASCII or the run of other code that comes first.
llvm::StringRef firstPiece(llvm::StringRef text) {
  const auto isPlain = [](char c) {
    return llvm::isASCII(c) && c != '/' && c != '"' && c != '\'' && c != '<' && c != '\x1A';
  };
  if (isPlain(text[0])) return text.take_while(isPlain);
  if (text.starts_with("/*")) return text.take_front(std::min(text.find("*/", 2), text.size()) + 2);
  if (text.starts_with("//")) return text.take_front(lengthThrough(text, '\n'));
  if (text[0] == '"' || text[0] == '\'') return text.take_front(lengthThrough(text, text[0]));
  return text.take_front(
      std::max(1U, llvm::getUTF8SequenceSize(text.bytes_begin(), text.bytes_end())));
}

// The header's name that `text` starts with, if `before` ends with #include.
llvm::StringRef headerName(llvm::StringRef before, llvm::StringRef text) {
  if (text[0] != '"' && text[0] != '<') return {};
  before = before.rtrim(" \t");
  if (!before.consume_back("include") || !before.rtrim(" \t").ends_with("#")) return {};
  const std::size_t end = text.find_first_of("\">\n", 1);
  return end == llvm::StringRef::npos || text[end] == '\n' ? "" : text.take_front(end + 1);
}

std::string withForwardSlashes(llvm::StringRef path) {
  return llvm::sys::path::convert_to_slash(path, llvm::sys::path::Style::windows);
}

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
  // Programs join several files into one source, so their marks and ends may be anywhere.
  std::string clean;
  clean.reserve(text.size());
  for (text = text.rtrim(kPadding); !text.empty();) {
    const llvm::StringRef header = headerName(clean, text);
    const llvm::StringRef piece = header.empty() ? firstPiece(text) : header;
    if (!header.empty()) {
      clean += withForwardSlashes(header);
    } else if (piece == "\xA0" || piece == "\x1A") {  // Latin-1's no-break space, and Ctrl-Z.
      clean += ' ';
    } else if (piece != kByteOrderMark) {
      clean += piece;
    }
    text = text.drop_front(piece.size());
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
    memory->addFile(withForwardSlashes(header.name), 0,
                    llvm::MemoryBuffer::getMemBufferCopy(cleanSource(header.text)));
  }
  return files;
}

}  // namespace cuttle

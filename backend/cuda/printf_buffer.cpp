#include "printf_buffer.h"

#include <cstdio>
#include <cstring>

#include "bounds.h"
#include "context.h"
#include "printf_output.h"

namespace cuttle {
namespace {

// Moving this much takes less time than a second trip to the device.
constexpr std::size_t kFirstReadBytes = 64UZ << 10;
static_assert(kFirstReadBytes <= kPrintfBufferBytes);

}  // namespace

void printRecords(Context& context, std::uint64_t buffer, const std::vector<std::string>& formats) {
  std::vector<std::byte> bytes;
  const auto readUpTo = [&](std::size_t end) {
    const std::size_t start = bytes.size();
    bytes.resize(end);
    if (end <= start) return;
    const Size3 extent{end - start, 1, 1};
    const auto target = reinterpret_cast<std::uint64_t>(&bytes[start]);
    context.stager().transfer(packedPlace(Place::Kind::Device, buffer + start, extent),
                              packedPlace(Place::Kind::Pageable, target, extent), extent);
  };
  // A kernel that checks its bounds seldom has anything to say.
  readUpTo(context.target().checksBounds ? sizeof(PrintfHeader) : kFirstReadBytes);
  PrintfHeader header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.usedBytes == 0) return;
  readUpTo(sizeof header + std::min(header.usedBytes, kPrintfBufferBytes - sizeof header));

  std::string text = formatPrintf(formats, std::span(bytes).subspan(sizeof header));
  if (context.target().checksBounds) text = takeBadAccesses(text);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace cuttle

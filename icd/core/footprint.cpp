#include "core/footprint.h"

namespace cuttle::icd {
namespace {

// The gaps between a box's rows are in its range, and must keep their bytes.
Footprint footprintOfBox(const Region& region, const Size3& extent, Access access) {
  const auto& box = std::get<MemoryRegion>(region);
  const ByteRange range{box.offset, spanOf(box, extent)};
  const bool hasGaps = range.size != extent[0] * extent[1] * extent[2];
  return {range, access == Access::Write && !hasGaps ? Access::Overwrite : access};
}

}  // namespace

Footprint footprintOf(const Use& use, const Command& command, const Device& device) {
  const Footprint whole{use.object->description().range, use.access};
  if (const auto* launch = std::get_if<Launch>(&command)) {
    const bool onlyReads =
        use.argument != Use::kIndirect && !launch->kernel->mayWrite(use.argument);
    return onlyReads ? Footprint{whole.range, Access::Read} : whole;
  }
  // Any command on its own device brings another API's memory up to date.
  const Loan* loan = use.object->storage().loan();
  if (!use.object->isBuffer() || (loan != nullptr && &loan->home() == &device)) return whole;

  if (const auto* copy = std::get_if<Copy>(&command)) {
    return footprintOfBox(use.access == Access::Read ? copy->from : copy->to, copy->extent,
                          use.access);
  }
  if (const auto* fill = std::get_if<Fill>(&command)) {
    return footprintOfBox(fill->to, fill->extent, use.access);
  }
  return whole;
}

}  // namespace cuttle::icd

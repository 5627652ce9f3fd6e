#pragma once

#include <cuttle/printf_abi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace cuttle {

class Context;

// Reads the records that a finished kernel left in `buffer`, and prints them on standard output.
void printRecords(Context& context, std::uint64_t buffer, const std::vector<std::string>& formats);

}  // namespace cuttle

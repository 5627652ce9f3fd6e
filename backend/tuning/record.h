#pragma once

// What the disk cache remembers of a kernel's tuning.

#include <vector>

#include "tuning/facts.h"
#include "tuning/search.h"

namespace cuttle::tuning {

struct Record {
  Facts facts;
  Search search;
};

std::vector<Record> readRecords(const TunedKernel& kernel);
void writeRecords(const Digest& kernelKey, const std::vector<Record>& records);

}  // namespace cuttle::tuning

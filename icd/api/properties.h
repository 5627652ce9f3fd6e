#pragma once

#include <cuttle/error.h>

#include <vector>

namespace cuttle::icd {

// Calls visit(key, value) for each pair of a list that ends in 0, and returns a copy of the list
// with that 0; a null list gives an empty copy. A repeated key throws `code`.
template <typename Property, typename Visit>
std::vector<Property> readProperties(const Property* list, cl_int code, Visit visit) {
  if (list == nullptr) return {};
  const Property* next = list;
  for (; *next != 0; next += 2) {
    for (const Property* earlier = list; earlier != next; earlier += 2) {
      if (*earlier == *next) throw Error(code, "Property {:#x} is given twice.", *next);
    }
    visit(next[0], next[1]);
  }
  return {list, next + 1};
}

}  // namespace cuttle::icd

#pragma once

#include <cuttle/error.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

namespace cuttle::icd {

// Calls visit(key, values) for each key of a list that ends in 0, and returns a copy of the list
// with that 0; a null list gives an empty copy. A key has one value, unless it is in `listKeys`:
// then its values end in a 0 of their own. A repeated key throws `code`.
template <typename Property, typename Visit>
std::vector<Property> readPropertyLists(
    const Property* list, cl_int code,
    std::initializer_list<std::type_identity_t<Property>> listKeys, Visit visit) {
  if (list == nullptr) return {};
  std::vector<Property> seen;
  const Property* next = list;
  while (*next != 0) {
    const Property key = *next++;
    if (std::ranges::contains(seen, key)) throw Error(code, "Property {:#x} is given twice.", key);
    seen.push_back(key);
    const Property* first = next;
    const bool isList = std::ranges::contains(listKeys, key);
    while (isList && *next != 0) ++next;
    ++next;
    visit(key, std::span(first, isList ? next - 1 : next));
  }
  return {list, next + 1};
}

// The same, with visit(key, value), where no key has a list.
template <typename Property, typename Visit>
std::vector<Property> readProperties(const Property* list, cl_int code, Visit visit) {
  return readPropertyLists(list, code, {},
                           [&](Property key, auto values) { visit(key, values.front()); });
}

}  // namespace cuttle::icd

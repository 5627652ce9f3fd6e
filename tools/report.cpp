#include "report.h"

#include <cuttle/text_table.h>

#include <print>

namespace cuttle::tool {
namespace {

std::string shownBytes(double amount) {
  for (const char* unit : {"B", "KiB", "MiB"}) {
    if (amount < 1024) return std::format("{:.4g} {}", amount, unit);
    amount /= 1024;
  }
  return std::format("{:.4g} GiB", amount);
}

std::string shownField(const Json& object, std::string_view key) {
  const Json& value = object.at(key);
  if (value.is_null()) return "unknown";
  if (value.is_string()) return value;
  if (value.is_boolean()) return value ? "yes" : "no";
  return key.ends_with("Bytes") ? shownBytes(value) : value.dump();
}

}  // namespace

void printJson(const Json& value) {
  std::println("{}", value.dump(2, ' ', false, Json::error_handler_t::replace));
}

void printTable(const Json& objects, std::span<const Field> columns) {
  TextTable table(1);
  for (const Field& column : columns) table.back().emplace_back(column.title);
  for (const Json& object : objects) {
    auto& row = table.emplace_back();
    for (const Field& column : columns) row.push_back(shownField(object, column.key));
  }
  std::print("{}", layOut(table));
}

void printFields(const Json& object, std::span<const Field> fields) {
  TextTable table;
  for (const Field& field : fields) table.push_back({field.title, shownField(object, field.key)});
  std::print("{}", layOut(table));
}

}  // namespace cuttle::tool

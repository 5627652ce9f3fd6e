#pragma once

// Each subcommand gathers its data as JSON, and prints that as it is or for people.

#include <nlohmann/json.hpp>
#include <span>
#include <string>

namespace cuttle::tool {

using Json = nlohmann::ordered_json;

struct Field {
  const char* key;  // One that ends in "Bytes" is shown in KiB, MiB or GiB.
  const char* title;
};

void printJson(const Json& value);
// A row for each object.
void printTable(const Json& objects, std::span<const Field> columns);
// A line for each field.
void printFields(const Json& object, std::span<const Field> fields);

}  // namespace cuttle::tool

#include <cuttle/device.h>
#include <cuttle/error.h>

#include <print>

#include "commands.h"
#include "report.h"

namespace cuttle::tool {
namespace {

constexpr auto kDeviceColumns = std::to_array<Field>({
    {"index", "Index"},
    {"name", "Name"},
    {"architecture", "Architecture"},
    {"multiprocessors", "Multiprocessors"},
    {"clockMegahertz", "MHz"},
    {"totalBytes", "Memory"},
    {"freeBytes", "Free"},
    {"usedBytes", "Used"},
});

constexpr auto kDeviceLimits = std::to_array<Field>({
    {"computeMode", "Compute mode"},
    {"memoryClockMegahertz", "Memory clock, MHz"},
    {"threadsPerMultiprocessor", "Threads a multiprocessor"},
    {"registersPerMultiprocessor", "Registers a multiprocessor"},
    {"blocksPerMultiprocessor", "Blocks a multiprocessor"},
    {"maxGroupSize", "Threads a block"},
    {"maxBlockShape", "Largest block"},
    {"maxGridShape", "Largest grid"},
    {"localMemoryBytes", "Local memory a block"},
    {"managedMemory", "Managed memory"},
    {"integrated", "Integrated"},
    {"errorCorrection", "Error correction"},
});

Json summaryOf(std::size_t index, Device& device) {
  const DeviceAttributes& facts = device.attributes();
  Json free;
  Json used;
  try {
    const std::size_t bytes = device.freeMemory();
    free = bytes;
    used = facts.globalMemoryBytes - bytes;
  } catch (const Error& error) {  // It takes a context, which a busy device does not give.
    std::println(stderr, "cuttle: Device {}: {}", index, error.what());
  }
  return {{"index", index},
          {"name", facts.name},
          {"architecture", std::format("sm_{}{}", facts.capabilityMajor, facts.capabilityMinor)},
          {"multiprocessors", facts.multiprocessors},
          {"clockMegahertz", facts.clockMegahertz},
          {"totalBytes", facts.globalMemoryBytes},
          {"freeBytes", free},
          {"usedBytes", used}};
}

const char* nameOf(ComputeMode mode) {
  if (mode == ComputeMode::Shared) return "shared";
  return mode == ComputeMode::Exclusive ? "exclusive" : "prohibited";
}

Json limitsOf(const DeviceAttributes& facts) {
  return {{"computeMode", nameOf(facts.computeMode)},
          {"memoryClockMegahertz", facts.memoryClockMegahertz},
          {"threadsPerMultiprocessor", facts.threadsPerMultiprocessor},
          {"registersPerMultiprocessor", facts.registersPerMultiprocessor},
          {"blocksPerMultiprocessor", facts.blocksPerMultiprocessor},
          {"maxGroupSize", facts.maxGroupSize},
          {"maxBlockShape", facts.maxGroupShape},
          {"maxGridShape", facts.maxGridShape},
          {"localMemoryBytes", facts.localMemoryBytes},
          {"managedMemory", facts.hasManagedMemory},
          {"integrated", facts.isIntegrated},
          {"errorCorrection", facts.hasErrorCorrection}};
}

}  // namespace

int listDevices(const DevicesOptions& options) {
  if (devices().empty()) throw std::runtime_error(whyNoDevices());
  Json all = Json::array();
  for (Device* device : devices()) {
    all.push_back(summaryOf(all.size(), *device));
    if (options.verbose) all.back().update(limitsOf(device->attributes()));
  }
  if (options.json) {
    printJson(all);
    return 0;
  }
  printTable(all, kDeviceColumns);
  for (std::size_t index = 0; options.verbose && index < all.size(); ++index) {
    std::println("\nDevice {}", index);
    printFields(all[index], kDeviceLimits);
  }
  return 0;
}

}  // namespace cuttle::tool

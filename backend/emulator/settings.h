#pragma once

// The machine to emulate and the faults to inject, from the environment (docs/emulator.md).

#include <cstdint>
#include <string>

#include "api.h"

namespace cuttle::emulator {

struct InjectedFailure {
  std::string function;
  std::uint64_t call = 0;  // Counted from 1.
  CUresult code = CUDA_ERROR_UNKNOWN;
};

struct Settings {
  int devices = 1;
  int architecture = 90;
  int driverVersion = 13000;
  std::size_t memoryBytes = 2UZ << 30;
  std::uint64_t seed = 1;
  InjectedFailure failure;
  bool integrated = false;
  bool prohibited = false;
  bool busy = false;  // In exclusive mode, and held by another process.
  bool noPeers = false;
  bool noGraphics = false;  // OpenGL runs on another vendor's device.
  bool noManagedMemory = false;
  std::string problem;  // Set if a variable is malformed.
};

const Settings& settings();

}  // namespace cuttle::emulator

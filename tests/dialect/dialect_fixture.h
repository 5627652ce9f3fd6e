#pragma once

#include <gmock/gmock.h>

#include "support/opencl_test.h"

namespace cuttle::test {

class DialectTest : public OpenClTest {
 protected:
  // Runs the kernel k(global int*) as one work-group on zeros, and checks the first values.
  void expectOutput(const Program& program, const std::vector<int>& expected,
                    std::size_t items = 1) const {
    const auto out = zeros<int>(256);
    run(kernel(program, "k"), Range({items}, {items}), out);
    std::vector<int> values = read(out);
    values.resize(expected.size());
    EXPECT_EQ(values, expected);
  }

  // Not built yet.
  [[nodiscard]] Program fromBinary(const std::string& bytes) const {
    const std::size_t size = bytes.size();
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    return create<Program>(clCreateProgramWithBinary, context, 1, &device, &size,
                           const_cast<const unsigned char**>(&data), nullptr);
  }

  // Throws with the build log.
  [[nodiscard]] Program built(Program program, const char* options = "") const {
    if (clBuildProgram(program, 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) {
      throw std::runtime_error(buildLog(program));
    }
    return program;
  }
};

}  // namespace cuttle::test

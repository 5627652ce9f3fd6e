// An OpenCL kernel fills two matrices, cuBLAS multiplies them, and another kernel sums the
// product's diagonal. All three run in one queue, with no copy and no wait between them.

#include <cublas_v2.h>
#include <cuttle/cl_cuttle.h>

#include <array>
#include <cstdio>

#include "example.h"

namespace {

constexpr int kSize = 512;
constexpr std::size_t kElements = std::size_t{kSize} * kSize;

// Small whole numbers, so that the sums are exact in any order.
constexpr const char* kSource = R"(
kernel void fill(global float* a, global float* b) {
  int i = get_global_id(0);
  a[i] = i % 7;
  b[i] = i % 5;
}
kernel void trace(global const float* c, int size, global int* sum) {
  atomic_add(sum, (int)c[get_global_id(0) * (size + 1)]);
})";

// The CUDA context is current here, so the handle is made for the queue's device.
cl_int multiply(cudaStream_t stream, const cl_device_pointer_cuttle* pointers, void* userData) {
  auto& cublas = *static_cast<cublasHandle_t*>(userData);
  if (cublas == nullptr && cublasCreate(&cublas) != CUBLAS_STATUS_SUCCESS) return 1;
  if (cublasSetStream(cublas, stream) != CUBLAS_STATUS_SUCCESS) return 1;
  const auto matrix = [&](int index) { return reinterpret_cast<float*>(pointers[index]); };
  const float one = 1;
  const float zero = 0;
  return cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, matrix(0), kSize,
                     matrix(1), kSize, &zero, matrix(2), kSize);
}

int traceOnHost() {
  int sum = 0;
  for (int i = 0; i < kSize; ++i) {
    for (int k = 0; k < kSize; ++k) sum += (k * kSize + i) % 7 * ((i * kSize + k) % 5);
  }
  return sum;
}

}  // namespace

int main() try {
  const example::Gpu gpu;
  const auto enqueueCudaWork =
      example::extension<clEnqueueCudaWorkCUTTLE_fn>("clEnqueueCudaWorkCUTTLE");
  const auto fill = gpu.kernel(kSource, "fill");
  const auto trace = gpu.kernel(kSource, "trace");
  const auto makeMatrix = [&] {
    return example::create(clReleaseMemObject, clCreateBuffer, gpu.context(), CL_MEM_READ_WRITE,
                           kElements * sizeof(float), nullptr);
  };
  const auto a = makeMatrix();
  const auto b = makeMatrix();
  const auto c = makeMatrix();
  std::vector<int> sum(1);
  const auto sumOnDevice = gpu.buffer(sum);

  cublasHandle_t cublas = nullptr;
  const std::array matrices{a.get(), b.get(), c.get()};
  gpu.launch(fill.get(), {kElements}, nullptr, a.get(), b.get());
  example::check(enqueueCudaWork(gpu.queue(), multiply, &cublas, matrices.size(), matrices.data(),
                                 0, nullptr, nullptr));
  gpu.launch(trace.get(), {kSize}, nullptr, c.get(), kSize, sumOnDevice.get());
  gpu.read(sumOnDevice.get(), 0, 1, sum.data());
  cublasDestroy(cublas);

  const bool right = sum[0] == traceOnHost();
  std::printf("cuBLAS between two OpenCL kernels on %s is %s.\n", gpu.name().c_str(),
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

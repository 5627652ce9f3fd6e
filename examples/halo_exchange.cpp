// Heat spreads over a plate. Each MPI rank has a device and a band of rows, and trades its edge
// rows with its neighbours at every step. Rank 0 compares the result with that of one device.

#include <mpi.h>

#include <cstdio>

#include "example.h"

namespace {

constexpr std::size_t kWidth = 64;
constexpr std::size_t kRowsPerRank = 16;
constexpr int kSteps = 10;

constexpr const char* kSource = R"(
kernel void diffuse(global const float* from, global float* to) {
  int width = get_global_size(0), x = get_global_id(0);
  int i = (get_global_id(1) + 1) * width + x;
  float left = x > 0 ? from[i - 1] : 0, right = x + 1 < width ? from[i + 1] : 0;
  to[i] = (left + right + from[i - width] + from[i + width]) / 4;
})";

// Sends one row to a rank, and puts another rank's into a halo row.
void shiftRow(const example::Gpu& gpu, cl_mem band, std::size_t row, int to, std::size_t halo,
              int from) {
  std::vector<float> sent(kWidth);
  std::vector<float> received(kWidth);  // Stays zero at the plate's edge.
  gpu.read(band, row * kWidth, kWidth, sent.data());
  MPI_Sendrecv(sent.data(), kWidth, MPI_FLOAT, to, 0, received.data(), kWidth, MPI_FLOAT, from, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  example::check(clEnqueueWriteBuffer(gpu.queue(), band, CL_TRUE, halo * kWidth * sizeof(float),
                                      kWidth * sizeof(float), received.data(), 0, nullptr,
                                      nullptr));
}

std::vector<float> simulate(const example::Gpu& gpu, std::size_t firstRow, std::size_t rows,
                            int above, int below) {
  std::vector<float> cells((rows + 2) * kWidth);
  for (std::size_t i = 0; i < rows * kWidth; ++i) {
    cells[kWidth + i] = static_cast<float>((firstRow * kWidth + i) % 101);
  }
  const auto diffuse = gpu.kernel(kSource, "diffuse");
  auto current = gpu.buffer(cells);
  auto next = gpu.buffer(cells);
  for (int step = 0; step < kSteps; ++step) {
    shiftRow(gpu, current.get(), 1, above, rows + 1, below);
    shiftRow(gpu, current.get(), rows, below, 0, above);
    gpu.launch(diffuse.get(), {kWidth, rows}, nullptr, current.get(), next.get());
    current.swap(next);
  }
  cells.resize(rows * kWidth);
  gpu.read(current.get(), kWidth, cells.size(), cells.data());
  return cells;
}

bool simulateAndCompare() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const example::Gpu gpu(rank);
  const std::vector<float> band =
      simulate(gpu, rank * kRowsPerRank, kRowsPerRank, rank > 0 ? rank - 1 : MPI_PROC_NULL,
               rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
  std::vector<float> plate(band.size() * ranks);
  MPI_Gather(band.data(), band.size(), MPI_FLOAT, plate.data(), band.size(), MPI_FLOAT, 0,
             MPI_COMM_WORLD);
  if (rank != 0) return true;
  const bool same = plate == simulate(gpu, 0, ranks * kRowsPerRank, MPI_PROC_NULL, MPI_PROC_NULL);
  std::printf("The result of %d ranks %s that of one.\n", ranks, same ? "equals" : "DIFFERS FROM");
  return same;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const bool same = simulateAndCompare();
  MPI_Finalize();
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

kernel void spmv_csr(int rows, global const int* starts, global const int* columns,
                     global const float* values, global const float* x, global float* y) {
  int row = get_global_id(0);
  if (row >= rows) return;
  y[row] = 0.0f;
  for (int k = starts[row]; k < starts[row + 1]; k++) y[row] += values[k] * x[columns[k]];
}

kernel void spmv_ell(int rows, int width, global const int* restrict columns,
                     global const float* restrict values, global const float* restrict x,
                     global float* restrict y) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int k = 0; k < width; k++) sum += values[k * rows + row] * x[columns[k * rows + row]];
  y[row] = sum;
}

kernel void pagerank_step(int nodes, global const int* starts, global const int* sources,
                          global const float* rank, global float* next, float damping) {
  int node = get_global_id(0);
  if (node >= nodes) return;
  float sum = 0.0f;
  for (int k = starts[node]; k < starts[node + 1]; k++) {
    int source = sources[k];
    sum += rank[source] / (starts[source + 1] - starts[source]);
  }
  next[node] = (1.0f - damping) / nodes + damping * sum;
}

// One level of a breadth-first search, from the unvisited side.
kernel void bfs_level(int nodes, global const int* starts, global const int* neighbours,
                      global const uchar* levels, global uchar* reached, int level) {
  int node = get_global_id(0);
  if (node >= nodes) return;
  reached[node] = 0;
  if (levels[node] <= level) return;
  for (int k = starts[node]; k < starts[node + 1]; k++) {
    if (levels[neighbours[k]] == level) {
      reached[node] = 1;
      break;
    }
  }
}

kernel void embedding_lookup(global const float* table, global const uint* keys, global float* out,
                             uint entries, uint width) {
  size_t i = get_global_id(0);
  out[i] = table[(keys[i / width] % entries) * width + i % width];
}

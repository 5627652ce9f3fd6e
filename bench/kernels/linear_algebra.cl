kernel void saxpy(int n, float a, global const float* x, global float* y) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
}

// Launched in groups of 32.
kernel void add_small_groups(global const float* a, global const float* b, global float* sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}

// Launched over a prime number of items, with the local size left open.
kernel void scale_prime(global const float* in, global float* out, float factor) {
  size_t i = get_global_id(0);
  out[i] = factor * in[i];
}

kernel void matmul_accumulate(global float* a, global float* b, global float* c, int n) {
  int column = get_global_id(0);
  int row = get_global_id(1);
  if (row >= n || column >= n) return;
  for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

// The row comes from dimension 0, as a direct port of the loop nest has it.
kernel void matmul_naive(global const float* a, global const float* b, global float* c, int n) {
  int i = get_global_id(0);
  int j = get_global_id(1);
  float sum = 0.0f;
  for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
  c[i * n + j] = sum;
}

#define TILE 16

kernel void matmul_tiled(global const float* a, global const float* b, global float* c, int n) {
  local float tileA[TILE][TILE];
  local float tileB[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0.0f;
  for (int start = 0; start < n; start += TILE) {
    tileA[y][x] = a[row * n + start + x];
    tileB[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += tileA[y][k] * tileB[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

// A group makes 64 by 64 results, each item 4 by 4.
__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void matmul_blocked(global const float* restrict a, global const float* restrict b,
                           global float* restrict c, int n) {
  local float tileA[TILE][64 + 1];
  local float tileB[TILE][64];
  const int x = get_local_id(0), y = get_local_id(1);
  const int firstColumn = get_group_id(0) * 64, firstRow = get_group_id(1) * 64;
  float sums[4][4] = {{0.0f}};
  for (int start = 0; start < n; start += TILE) {
#pragma unroll
    for (int part = 0; part < 4; part++) {
      tileA[x][y + 16 * part] = a[(firstRow + y + 16 * part) * n + start + x];
      tileB[y][x + 16 * part] = b[(start + y) * n + firstColumn + x + 16 * part];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < TILE; k++) {
#pragma unroll
      for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) sums[i][j] += tileA[k][y + 16 * i] * tileB[k][x + 16 * j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < 4; j++) c[(firstRow + y + 16 * i) * n + firstColumn + x + 16 * j] = sums[i][j];
  }
}

kernel void matvec_rows(global float* a, global float* x, global float* y, int n) {
  int row = get_global_id(0);
  if (row < n) {
    y[row] = 0.0f;
    for (int j = 0; j < n; j++) y[row] += a[row * n + j] * x[j];
  }
}

kernel void matvec_transposed(global const float* a, global const float* x, global float* y, int n) {
  int column = get_global_id(0);
  if (column >= n) return;
  float sum = 0.0f;
  for (int i = 0; i < n; i++) sum += a[i * n + column] * x[i];
  y[column] = sum;
}

kernel void matvec_groups(global const float* restrict a, global const float* restrict x,
                          global float* restrict y, int n, local float* partial) {
  const int row = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
  float sum = 0.0f;
  for (int j = lane; j < n; j += lanes) sum += a[(size_t)row * n + j] * x[j];
  partial[lane] = sum;
  for (int stride = lanes / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) partial[lane] += partial[lane + stride];
  }
  if (lane == 0) y[row] = partial[0];
}

kernel void outer_product_update(global double* a, global const double* x, global const double* y,
                                 double alpha, int n) {
  int j = get_global_id(0), i = get_global_id(1);
  if (i < n && j < n) a[i * n + j] += alpha * x[i] * y[j];
}

kernel void transpose_naive(global const float* in, global float* out, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

kernel void transpose_tiled(global const float* in, global float* out, int n) {
  local float tile[32][33];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  for (int step = 0; step < 32; step += 8) tile[y + step][x] = in[(top + y + step) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 0; step < 32; step += 8) out[(left + y + step) * n + top + x] = tile[x][y + step];
}

// Swaps the middle axes of a four-dimensional tensor, as array libraries generate it.
kernel void tensor_permute(global const float* in, global float* out, long rows, long heads,
                           long width, long total) {
  long i = get_global_id(0);
  if (i >= total) return;
  long column = i % width;
  long row = i / width % rows;
  long head = i / (width * rows) % heads;
  long batch = i / (width * rows * heads);
  out[i] = in[((batch * rows + row) * heads + head) * width + column];
}

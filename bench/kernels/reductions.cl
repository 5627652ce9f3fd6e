float sumOfGroup(float value, local float* scratch) {
  int lane = get_local_id(0);
  scratch[lane] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
    if (lane < stride) scratch[lane] += scratch[lane + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return scratch[0];
}

kernel void sum_tree(global const float* in, global float* sums, local float* scratch, int n) {
  int i = get_global_id(0);
  float sum = sumOfGroup(i < n ? in[i] : 0.0f, scratch);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}

kernel void dot_strided(global const float* restrict a, global const float* restrict b,
                        global float* restrict sums, local float* scratch, int n) {
  float sum = 0.0f;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
  sum = sumOfGroup(sum, scratch);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}

kernel void scan_groups(global const uint* in, global uint* out, local uint* scratch) {
  int lane = get_local_id(0);
  scratch[lane] = in[get_global_id(0)];
  for (int distance = 1; distance < get_local_size(0); distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    uint earlier = lane >= distance ? scratch[lane - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[lane] += earlier;
  }
  out[get_global_id(0)] = scratch[lane];
}

// A group a row.
kernel void rms_norm(global const float* in, global const float* gain, global float* out,
                     local float* scratch, int width) {
  size_t start = get_group_id(0) * width;
  float squares = 0.0f;
  for (int j = get_local_id(0); j < width; j += get_local_size(0)) {
    squares += in[start + j] * in[start + j];
  }
  float scale = rsqrt(sumOfGroup(squares, scratch) / width + 1e-6f);
  for (int j = get_local_id(0); j < width; j += get_local_size(0)) {
    out[start + j] = in[start + j] * scale * gain[j];
  }
}

// An item a row.
kernel void softmax_rows(global const float* in, global float* out, int rows, int classes) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float largest = -INFINITY, total = 0.0f;
  for (int j = 0; j < classes; j++) largest = fmax(largest, in[row * classes + j]);
  for (int j = 0; j < classes; j++) {
    out[row * classes + j] = exp(in[row * classes + j] - largest);
    total += out[row * classes + j];
  }
  for (int j = 0; j < classes; j++) out[row * classes + j] /= total;
}

kernel void column_variance(global float* data, global float* mean, global float* variance,
                            int rows, int columns) {
  int j = get_global_id(0);
  if (j >= columns) return;
  mean[j] = 0.0f;
  for (int i = 0; i < rows; i++) mean[j] += data[i * columns + j];
  mean[j] /= rows;
  variance[j] = 0.0f;
  for (int i = 0; i < rows; i++) {
    float deviation = data[i * columns + j] - mean[j];
    variance[j] += deviation * deviation;
  }
  variance[j] /= rows - 1;
}

kernel void kmeans_assign(global const float* points, global const float* centres,
                          global int* nearest, global float* distances, int count, int clusters,
                          int features) {
  int point = get_global_id(0);
  if (point >= count) return;
  float best = FLT_MAX;
  for (int c = 0; c < clusters; c++) {
    float squared = 0.0f;
    for (int f = 0; f < features; f++) {
      float difference = points[point * features + f] - centres[c * features + f];
      squared += difference * difference;
    }
    if (squared < best) {
      best = squared;
      nearest[point] = c;
    }
  }
  distances[point] = best;
}

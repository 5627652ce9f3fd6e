kernel void brighten_bytes(global const uchar* in, global uchar* out, int amount, int count) {
  int i = get_global_id(0);
  if (i < count) out[i] = min(in[i] + amount, 255);
}

kernel void rgb_to_gray(global const uchar* rgb, global uchar* gray, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int i = y * width + x;
  gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

kernel void convolve(global const float* in, global float* out, constant float* weights,
                     int radius, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0.0f;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int source = clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1);
      sum += in[source] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    }
  }
  out[y * width + x] = sum;
}

uchar pixel(global const uchar* picture, int x, int y, int width, int height) {
  return picture[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

kernel void sobel(global const uchar* in, global uchar* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
#define P(dx, dy) pixel(in, x + (dx), y + (dy), width, height)
  int across = P(1, -1) + 2 * P(1, 0) + P(1, 1) - P(-1, -1) - 2 * P(-1, 0) - P(-1, 1);
  int down = P(-1, 1) + 2 * P(0, 1) + P(1, 1) - P(-1, -1) - 2 * P(0, -1) - P(1, -1);
  out[y * width + x] = (abs(across) + abs(down)) / 8;
}

kernel void median_filter(global const uchar* in, global uchar* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  uchar window[9];
  for (int k = 0; k < 9; k++) window[k] = P(k % 3 - 1, k / 3 - 1);
  for (int i = 0; i < 5; i++) {
    for (int j = i + 1; j < 9; j++) {
      if (window[j] < window[i]) {
        uchar smaller = window[j];
        window[j] = window[i];
        window[i] = smaller;
      }
    }
  }
  out[y * width + x] = window[4];
}

kernel void resize_bilinear(global const float* in, int inSize, global float* out, int outSize) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= outSize || y >= outSize) return;
  float scale = (float)inSize / outSize;
  float u = x * scale, v = y * scale;
  int left = (int)u, top = (int)v;
  int right = min(left + 1, inSize - 1), bottom = min(top + 1, inSize - 1);
  float upper = mix(in[top * inSize + left], in[top * inSize + right], u - left);
  float lower = mix(in[bottom * inSize + left], in[bottom * inSize + right], u - left);
  out[y * outSize + x] = mix(upper, lower, v - top);
}

// Groups of 256.
kernel void histogram(global const uchar* in, int count, global uint* bins) {
  local uint own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&own[in[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

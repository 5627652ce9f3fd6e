// Fills the rows' inputs. harness/job.h has the same function.

uint scramble(uint seed, uint index) {
  uint x = index * 0x9E3779B1u + seed;
  x = (x ^ (x >> 16)) * 0x7FEB352Du;
  x = (x ^ (x >> 15)) * 0x846CA68Bu;
  return x ^ (x >> 16);
}

kernel void noise_words(global uint* out, uint seed, uint count) {
  uint i = get_global_id(0);
  if (i < count) out[i] = scramble(seed, i);
}

kernel void noise_floats(global float* out, uint seed, uint count) {
  uint i = get_global_id(0);
  if (i < count) out[i] = (scramble(seed, i) >> 8) * 0x1p-24f;
}

kernel void noise_doubles(global double* out, uint seed, uint count) {
  uint i = get_global_id(0);
  if (i < count) out[i] = (scramble(seed, i) >> 8) * 0x1p-24;
}

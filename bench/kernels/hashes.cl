#define QUARTER(a, b, c, d)                                        \
  x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16u), x[c] += x[d],     \
  x[b] = rotate(x[b] ^ x[c], 12u), x[a] += x[b],                   \
  x[d] = rotate(x[d] ^ x[a], 8u), x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7u)

// Searches ChaCha20 blocks by counter, as a miner would, keeping one word of each.
kernel void chacha_search(constant uint* start, global uint* digests) {
  uint x[16];
  for (int k = 0; k < 16; k++) x[k] = start[k];
  x[12] = get_global_id(0);
#pragma unroll
  for (int round = 0; round < 10; round++) {
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
  }
  uint digest = 0;
  for (int k = 0; k < 16; k++) digest ^= x[k];
  digests[get_global_id(0)] = digest;
}

kernel void fnv_records(global const uchar* records, int length, global uint* hashes, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  uint hash = 2166136261u;
  for (int k = 0; k < length; k++) hash = (hash ^ records[i * length + k]) * 16777619u;
  hashes[i] = hash;
}

kernel void hash_to_buckets(global const uint* keys, global uint* buckets, ulong bucketCount) {
  size_t i = get_global_id(0);
  ulong hash = (keys[i] + 1ul) * 0x9E3779B97F4A7C15ul;
  hash = (hash ^ (hash >> 31)) * 0xBF58476D1CE4E5B9ul;
  buckets[i] = (hash ^ (hash >> 29)) % bucketCount;
}

// The stuff of the build rows' programs. SALT is new for each cold build and ends up in the code.

#define SMALL_KERNEL(name, number)                                \
  kernel void name(global uint* tags, global float* values) {     \
    size_t i = get_global_id(0);                                  \
    values[i] = 2.0f * i;                                         \
    tags[i] = SALT + number;                                      \
  }

// About the size of a kernel in a numerical library: a loop, some math and a reduction.
#define LIBRARY_KERNEL(name, number)                                          \
  kernel void name(global uint* tags, global float* values) {                 \
    local float partial[32];                                                  \
    int lane = get_local_id(0);                                               \
    float x = values[lane] + number, sum = 0.0f;                              \
    for (int k = 1; k <= get_local_size(0) / 8; k++) {                        \
      float t = x / (k + number);                                             \
      sum += sin(t) * exp(-t * t) + pow(fabs(t) + 1.0f, 0.3f) * log(1.0f + k); \
    }                                                                         \
    partial[lane] = sum;                                                      \
    for (int stride = 16; stride > 0; stride /= 2) {                          \
      barrier(CLK_LOCAL_MEM_FENCE);                                           \
      if (lane < stride) partial[lane] += partial[lane + stride];             \
    }                                                                         \
    values[lane] = tanh(partial[lane]);                                       \
    tags[lane] = SALT + number;                                               \
  }

// One kernel a class of built-in function, each bound by that class rather than by memory.

#define SUM_OF(name, T, expression)                                \
  kernel void name(global const T* in, global T* out, int steps) { \
    T x = in[get_global_id(0)], sum = 0;                           \
    for (int step = 0; step < steps; step++, x += STEP_##T) sum += expression; \
    out[get_global_id(0)] = sum;                                   \
  }
#define STEP_float 0.015625f
#define STEP_double 0.015625
#define STEP_uint 0x9E3779B1u

SUM_OF(math_trigonometric, float, sin(x) + cos(2.0f * x) + atan(x))
SUM_OF(math_exponential, float, exp(-x) + log(x + 1.0f) + tanh(x))
SUM_OF(math_power, float, pow(x + 1.0f, x) + cbrt(x))
SUM_OF(math_special, float, erf(x) + lgamma(x + 3.0f))
SUM_OF(math_divide_and_root, float, sqrt(x) / (x + 1.0f) + rsqrt(x + 2.0f))
SUM_OF(math_rounding, float, floor(8.0f * x) + rint(x) + fmod(x, 0.375f))
SUM_OF(math_native, float, native_sin(x) + native_exp(-x) + native_recip(x + 1.0f))
SUM_OF(math_double, double, sin(x) + exp(-x) + log(x + 1.0) / sqrt(x + 2.0))
SUM_OF(common_functions, float, clamp(x, 0.5f, 1.0f) + smoothstep(0.0f, 4.0f, x) + mix(x, 2.0f, 0.25f))
SUM_OF(geometric_functions, float,
       length((float3)(x, 1.0f, 2.0f)) + normalize((float2)(x, 1.0f)).x +
           cross((float3)(x, 1.0f, 0.0f), (float3)(1.0f, x, 0.0f)).z)
SUM_OF(relational_functions, float,
       select(x, 2.0f, isgreater(x, 0.75f)) + any(isless((float2)(x, 2.0f - x), (float2)0.5f)))
SUM_OF(integer_functions, uint,
       popcount(x) + clz(x) + mul_hi(x, x) + rotate(x, 7u) + add_sat(x, 1u << 31) + hadd(x, 9u))
SUM_OF(conversions, uint,
       convert_uchar_sat((int)x >> 22) + convert_uint_sat_rte(convert_float_rtz(x >> 8) * 0.25f))
SUM_OF(shuffles, uint, shuffle((uint4)(x, x >> 1, x >> 2, x >> 3), (uint2)(x >> 30, 0)).x)

// Eight multiply-adds a step, as half2_arithmetic has.
kernel void float_arithmetic(global const float* in, global float* out, int steps) {
  float x = in[get_global_id(0)];
  float8 state = x + (float8)(0, 1, 2, 3, 4, 5, 6, 7);
  for (int step = 0; step < steps; step += 4) {
    for (int k = 0; k < 4; k++) state = fma(state, (float8)0.5f, (float8)x);
  }
  out[get_global_id(0)] = dot(state.lo + state.hi, (float4)0.125f);
}

kernel void vector_load_store(global const float* in, global float* out) {
  vstore4(vload4(get_global_id(0), in).wzyx, get_global_id(0), out);
}

kernel void half_load_store(global const float* in, global half* halves, global float* out) {
  size_t i = get_global_id(0);
  vstore_half4(vload4(i, in), i, halves);
  vstore4(vload_half4(i, halves), i, out);
}

// Groups of 256 reverse 1024 elements each.
kernel void async_copies(global const float* in, global float* out) {
  local float staged[1024];
  size_t start = get_group_id(0) * 1024;
  event_t copied = async_work_group_copy(staged, in + start, 1024, 0);
  wait_group_events(1, &copied);
  for (int k = get_local_id(0); k < 1024; k += 256) out[start + k] = staged[1023 - k];
}

kernel void atomics_32(global uint* bins, uint mask) {
  atomic_add(&bins[get_global_id(0) * 33 & mask], 3);
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void atomics_64(global ulong* bins, uint mask) {
  atom_add(&bins[get_global_id(0) * 33 & mask], 3);
}

kernel void print(void) { printf("%d %.1f\n", (int)get_global_id(0), 0.5f); }

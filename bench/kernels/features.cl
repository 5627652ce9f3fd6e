// Kernels that need an optional feature; the build options choose one.

#ifdef HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half2_arithmetic(global const float* in, global float* out, int steps) {
  half2 x = (half)in[get_global_id(0)];
  half2 state[4];
  for (int k = 0; k < 4; k++) state[k] = x + (half2)((half)(2 * k), (half)(2 * k + 1));
  for (int step = 0; step < steps; step += 4) {
    for (int k = 0; k < 16; k++) state[k % 4] = fma(state[k % 4], (half2)(half)0.5f, x);
  }
  float2 sum = convert_float2(state[0] + state[1] + state[2] + state[3]);
  out[get_global_id(0)] = (sum.x + sum.y) * 0.125f;
}
#endif

// Both reductions sum 4096 elements a group of 256, as a tuned library does.
float sumOfItem(global const float4* in) {
  float4 sum = 0.0f;
  for (int k = 0; k < 4; k++) sum += in[get_group_id(0) * 1024 + k * 256 + get_local_id(0)];
  return sum.x + sum.y + sum.z + sum.w;
}

#ifdef SUB_GROUPS
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void sub_group_reduction(global const float4* in, global float* sums) {
  local float partial[256];
  float sum = sub_group_reduce_add(sumOfItem(in));
  if (get_sub_group_local_id() == 0) partial[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  for (uint k = 1; k < get_num_sub_groups(); k++) sum += partial[k];
  sums[get_group_id(0)] = sum;
}
#endif

#ifdef COLLECTIVES
kernel void work_group_reduction(global const float4* in, global float* sums) {
  float sum = work_group_reduce_add(sumOfItem(in));
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
#endif

#ifdef LARGE_LOCAL
#define WORDS (200 * 256)

// Looks keys up in a table that fills 200 KiB of local memory.
kernel void local_memory_200_kib(global const uint* table, global const uint* keys,
                                 global uint* found, int count) {
  local uint copy[WORDS];
  for (int k = get_local_id(0); k < WORDS; k += get_local_size(0)) copy[k] = table[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) found[i] = copy[keys[i] % WORDS];
}
#endif

// Images of four 8-bit channels. The reading kernels keep the first channel.

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

size_t itemIndex(void) {
  return (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
         get_global_id(0);
}

// The mean of the pixel and its neighbours to the right and below, four ways.

kernel void image_read_nearest(read_only image2d_t image, global float* out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float sum = 0.0f;
  for (int k = 0; k < 4; k++) sum += read_imagef(image, nearest, at + (int2)(k % 2, k / 2)).x;
  out[itemIndex()] = sum / 4;
}

kernel void image_read_linear(read_only image2d_t image, global float* out) {
  float2 corner = (float2)(get_global_id(0) + 1, get_global_id(1) + 1);
  out[itemIndex()] = read_imagef(image, linear, corner).x;
}

kernel void image_read_samplerless(read_only image2d_t image, global float* out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1)), last = get_image_dim(image) - 1;
  float sum = 0.0f;
  for (int k = 0; k < 4; k++) sum += read_imagef(image, min(at + (int2)(k % 2, k / 2), last)).x;
  out[itemIndex()] = sum / 4;
}

kernel void image_read_3d(read_only image3d_t image, global float* out) {
  float4 edge = (float4)(get_global_id(0) + 1, get_global_id(1) + 1, get_global_id(2) + 0.5f, 0);
  out[itemIndex()] = read_imagef(image, linear, edge).x;
}

kernel void image_write(global const uchar4* in, write_only image2d_t image) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(image, at, convert_float4(in[itemIndex()]) / 255.0f);
}

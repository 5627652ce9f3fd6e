// Every format, against the conversion rules of the specification.

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "images/image_test.h"

namespace cuttle::test {
namespace {

using Words = std::array<std::uint32_t, 4>;

struct ChannelModel {
  char suffix;  // f, i or u: how kernels see it.
  std::size_t bytes;
  double lowest;
  double highest;  // 0 for a floating-point type.
};

const std::map<cl_channel_type, ChannelModel> kChannelModels{
    {CL_UNORM_INT8, {'f', 1, 0, 255}},
    {CL_UNORM_INT16, {'f', 2, 0, 65535}},
    {CL_SNORM_INT8, {'f', 1, -127, 127}},
    {CL_SNORM_INT16, {'f', 2, -32767, 32767}},
    {CL_HALF_FLOAT, {'f', 2, 0, 0}},
    {CL_FLOAT, {'f', 4, 0, 0}},
    {CL_SIGNED_INT8, {'i', 1, INT8_MIN, INT8_MAX}},
    {CL_SIGNED_INT16, {'i', 2, INT16_MIN, INT16_MAX}},
    {CL_SIGNED_INT32, {'i', 4, INT32_MIN, INT32_MAX}},
    {CL_UNSIGNED_INT8, {'u', 1, 0, UINT8_MAX}},
    {CL_UNSIGNED_INT16, {'u', 2, 0, UINT16_MAX}},
    {CL_UNSIGNED_INT32, {'u', 4, 0, UINT32_MAX}},
};

// The components in memory order, and what a read gives for red, green, blue and alpha.
const std::map<cl_channel_order, std::pair<std::string_view, std::string_view>> kOrderModels{
    {CL_R, {"r", "r001"}},       {CL_A, {"a", "000a"}},         {CL_RG, {"rg", "rg01"}},
    {CL_RA, {"ra", "r00a"}},     {CL_RGBA, {"rgba", "rgba"}},   {CL_BGRA, {"bgra", "rgba"}},
    {CL_ARGB, {"argb", "rgba"}}, {CL_INTENSITY, {"r", "rrrr"}}, {CL_LUMINANCE, {"r", "rrr1"}},
    {CL_DEPTH, {"r", "r001"}},
};

struct Encoded {
  std::uint32_t stored;
  std::uint32_t readBack;
};

Encoded encode(const ChannelModel& model, std::uint32_t word) {
  if (model.suffix != 'f') {
    const double value = model.suffix == 'i' ? static_cast<double>(static_cast<int>(word)) : word;
    const auto stored = static_cast<std::uint32_t>(
        static_cast<std::int64_t>(std::clamp(value, model.lowest, model.highest)));
    return {stored, stored};
  }
  if (model.bytes == 4) return {word, word};
  const auto real = std::bit_cast<float>(word);
  if (model.highest == 0) {
    const cl_half half = cl_half_from_float(real, CL_HALF_RTE);
    return {half, std::bit_cast<std::uint32_t>(cl_half_to_float(half))};
  }
  const auto level = static_cast<int>(std::clamp<double>(
      std::nearbyint(real * static_cast<float>(model.highest)), model.lowest, model.highest));
  return {static_cast<std::uint32_t>(level),
          std::bit_cast<std::uint32_t>(static_cast<float>(level / model.highest))};
}

std::vector<Words> probeColors(char suffix) {
  if (suffix != 'f') {
    return {{1, 2, 3, 4},
            {127, 128, 255, 256},
            {~0U, ~127U, ~128U, 0},
            {70000, 32767, ~40000U, 65535},
            {0x80000000, 0x7fffffff, 32768, 65536}};
  }
  std::vector<Words> colors;
  for (const Color& color : std::vector<Color>{{0.1F, 0.25F, 0.5F, 0.75F},
                                               {0, 1, -1, 2},
                                               {-0.3F, 1e-6F, -7, 0.999F},
                                               {1e9F, 0.002F, 0.6F, -INFINITY},
                                               {0.5F, 1.0004883F, 0.9F, 0.4F}}) {
    colors.push_back(std::bit_cast<Words>(color));
  }
  return colors;
}

struct Expectation {
  std::vector<std::uint8_t> stored;
  std::vector<Words> readBack;
};

Expectation expectationFor(const cl_image_format& format, const std::vector<Words>& colors) {
  const ChannelModel& model = kChannelModels.at(format.image_channel_data_type);
  const auto [stored, read] = kOrderModels.at(format.image_channel_order);
  Expectation expected;
  for (const Words& color : colors) {
    const auto component = [&](char name) {
      return encode(model, color[std::string_view("rgba").find(name)]);
    };
    for (const char name : stored) {
      for (std::size_t byte = 0; byte < model.bytes; ++byte) {
        expected.stored.push_back(component(name).stored >> 8 * byte);
      }
    }
    const std::uint32_t one = model.suffix == 'f' ? std::bit_cast<std::uint32_t>(1.0F) : 1;
    std::ranges::transform(read, expected.readBack.emplace_back().begin(), [&](char name) {
      if (name == '0' || name == '1') return name == '0' ? 0 : one;
      return component(name).readBack;
    });
  }
  return expected;
}

constexpr const char* kFormatKernels = R"(
  #define AT (int2)(get_global_id(0), 0)
  #define KERNELS(name, T, suffix) \
    kernel void write_##name(write_only image2d_t image, global const T* colors) { \
      write_image##suffix(image, AT, colors[get_global_id(0)]); } \
    kernel void read_##name(read_only image2d_t image, global T* colors) { \
      colors[get_global_id(0)] = read_image##suffix(image, AT); } \
    kernel void load_##name(read_write image2d_t image, global T* colors) { \
      colors[get_global_id(0)] = read_image##suffix(image, AT); }
  KERNELS(f, float4, f) KERNELS(i, int4, i) KERNELS(u, uint4, ui)
  kernel void describe(image2d_t image, global int* out) {
    out[0] = get_image_channel_order(image);
    out[1] = get_image_channel_data_type(image);
  })";

class ImageFormats : public ImageTest, public testing::WithParamInterface<bool> {
 public:
  Memory row(const cl_image_format& format, std::size_t width) {
    cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, width, 1};
    const auto storage = zeros<char>(1024);
    if (GetParam()) {
      descriptor.buffer = storage;
      descriptor.image_row_pitch = storage.count;
    }
    return image(descriptor, format);
  }
};

TEST_P(ImageFormats, WritesFillsAndReadsConvertAsSpecified) {
  const Program program = build(kFormatKernels, "-cl-std=CL3.0");
  const auto all = formats(CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D);
  ASSERT_EQ(all.size(), 82U);
  for (const cl_image_format& format : all) {
    SCOPED_TRACE(testing::Message() << std::hex << "order " << format.image_channel_order
                                    << ", type " << format.image_channel_data_type);
    const char suffix = kChannelModels.at(format.image_channel_data_type).suffix;
    const std::vector<Words> colors = probeColors(suffix);
    const Expectation expected = expectationFor(format, colors);
    const Triple region{colors.size(), 1, 1};

    const Memory written = row(format, colors.size());
    launch(kernel(program, std::string("write_") + suffix), {colors.size()}, written,
           buffer(colors));
    EXPECT_EQ(contents<std::uint8_t>(written, region), expected.stored);

    const Memory filled = row(format, colors.size());
    for (std::size_t x = 0; x < colors.size(); ++x) {
      check(clEnqueueFillImage(queue, filled, &colors[x], Triple{x, 0, 0}.data(),
                               Triple{1, 1, 1}.data(), 0, nullptr, nullptr));
    }
    EXPECT_EQ(contents<std::uint8_t>(filled, region), expected.stored);

    for (const std::string reader : {"read_", "load_"}) {
      const auto out = zeros<Words>(colors.size());
      launch(kernel(program, reader + suffix), {colors.size()}, filled, out);
      EXPECT_EQ(read(out), expected.readBack) << reader;
    }

    const auto described = zeros<cl_uint>(2);
    launch(kernel(program, "describe"), {1}, filled, described);
    EXPECT_EQ(read(described),
              (std::vector{format.image_channel_order, format.image_channel_data_type}));
  }
}

INSTANTIATE_TEST_SUITE_P(, ImageFormats, testing::Bool(),
                         [](const auto& test) { return test.param ? "OverBuffer" : "Own"; });

TEST_F(ImageTest, NanIsWrittenAsZeroToNormalizedChannels) {
  const Kernel store = kernel(R"(kernel void k(write_only image1d_t image, float x) {
    write_imagef(image, 0, (float4)(x, 1, x, -1)); })");
  const Memory target = image({CL_MEM_OBJECT_IMAGE1D, 1}, {CL_RGBA, CL_SNORM_INT8});
  launch(store, {1}, target, NAN);
  EXPECT_EQ(contents<std::int8_t>(target, {1, 1, 1}), (std::vector<std::int8_t>{0, 127, 0, -127}));
}

TEST_F(ImageTest, HalfColorsAndDepthImages) {
  const Kernel convert = kernel(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(image2d_depth_t depth, image2d_t from, write_only image2d_t to,
                  write_only image2d_depth_t deeper) {
      int2 p = (int2)(get_global_id(0), get_global_id(1));
      write_imageh(to, p, read_imageh(from, p) * 2);
      write_imagef(deeper, p, read_imagef(depth, p) + 1);
    })",
                                "-cl-std=CL3.0");
  const auto values = counting<float>(kPlain2d.pixels());
  const Memory doubled = image(kPlain2d.descriptor(), kRedFloat);
  const Memory deeper = image(kPlain2d.descriptor(), {CL_DEPTH, CL_FLOAT});
  launch(convert, kPlain2d.range(), imageOf(kPlain2d, {CL_DEPTH, CL_FLOAT}, values),
         imageOf(kPlain2d, kRedFloat, values), doubled, deeper);
  EXPECT_EQ(contents<float>(deeper, kPlain2d.region), counting<float>(values.size(), 2));
  EXPECT_EQ(contents<float>(doubled, {3, 1, 1}), (std::vector<float>{2, 4, 6}));
}

TEST_F(ImageTest, SrgbIsDecodedOnReadsAndEncodedByFills) {
  const Kernel fetch = kernel(R"(kernel void k(image2d_t image, global float4* out) {
    *out = read_imagef(image, (int2)0); })");
  cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, 1, 1};
  const Memory encoded = image(descriptor, {CL_sBGRA, CL_UNORM_INT8}, CL_MEM_READ_ONLY);
  const Color color{0.2158605F, 0.001F, 1, 0.2F};
  check(clEnqueueFillImage(queue, encoded, &color, kCorner.data(), Triple{1, 1, 1}.data(), 0,
                           nullptr, nullptr));
  EXPECT_EQ(contents<std::uint8_t>(encoded, {1, 1, 1}),
            (std::vector<std::uint8_t>{255, 3, 128, 51}));

  const auto out = zeros<float>(4);
  launch(fetch, {1}, encoded, out);
  for (std::size_t i = 0; i < color.size(); ++i) EXPECT_NEAR(read(out)[i], color[i], 2e-3);

  descriptor.mem_object = encoded;
  launch(fetch, {1}, image(descriptor, {CL_BGRA, CL_UNORM_INT8}), out);
  EXPECT_FLOAT_EQ(read(out)[0], 128 / 255.0F);
}

}  // namespace
}  // namespace cuttle::test

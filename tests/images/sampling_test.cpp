// Every sampler on every type of image, against the addressing rules of the specification.

#include <algorithm>
#include <cmath>
#include <random>

#include "images/image_test.h"

namespace cuttle::test {
namespace {

// Pixel n holds n + 1, and the border 0.
struct SamplingModel {
  ImageKind kind;
  cl_addressing_mode addressing;
  cl_filter_mode filter;

  [[nodiscard]] bool isLayer(std::size_t axis) const {
    return (kind.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && axis == 1) ||
           (kind.type == CL_MEM_OBJECT_IMAGE2D_ARRAY && axis == 2);
  }

  // -1 for the border.
  [[nodiscard]] int address(int index, int size) const {
    const auto wrap = [&](int period) { return (index % period + period) % period; };
    switch (addressing) {
      case CL_ADDRESS_CLAMP: return index < size ? std::max(index, -1) : -1;
      case CL_ADDRESS_REPEAT: return wrap(size);
      case CL_ADDRESS_MIRRORED_REPEAT:
        return std::min(wrap(2 * size), 2 * size - 1 - wrap(2 * size));
      default: return std::clamp(index, 0, size - 1);
    }
  }

  // The pixels along an axis that count, with their weights.
  [[nodiscard]] std::vector<std::pair<int, float>> taps(const Color& at, std::size_t axis) const {
    const auto size = static_cast<int>(kind.region[axis]);
    if (size == 1) return {{0, 1}};
    if (isLayer(axis)) return {{std::clamp<int>(std::lrint(at[axis]), 0, size - 1), 1}};
    if (filter == CL_FILTER_NEAREST) return {{address(std::floor(at[axis]), size), 1}};
    const float first = std::floor(at[axis] - 0.5F);
    const float share = at[axis] - 0.5F - first;
    return {{address(first, size), 1 - share}, {address(first + 1, size), share}};
  }

  [[nodiscard]] float sample(const Color& at) const {
    float sum = 0;
    for (const auto& [z, zWeight] : taps(at, 2)) {
      for (const auto& [y, yWeight] : taps(at, 1)) {
        for (const auto& [x, xWeight] : taps(at, 0)) {
          if (x < 0 || y < 0 || z < 0) continue;
          sum += xWeight * yWeight * zWeight * (1 + x + kind.region[0] * (y + kind.region[1] * z));
        }
      }
    }
    return sum;
  }

  [[nodiscard]] Color normalize(Color at) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (!isLayer(axis)) at[axis] /= kind.region[axis];
    }
    return at;
  }
};

// In quarters of a pixel, which the hardware's weights hold exactly, and up to a size outside.
std::vector<Color> samplePoints(const ImageKind& kind) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Color> points(96);
  for (Color& point : points) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto size = static_cast<int>(kind.region[axis]);
      point[axis] = std::uniform_int_distribution(-3 * size, 7 * size)(random) / 4.0F;
    }
  }
  return points;
}

class ImageSampling : public ImageTest, public testing::WithParamInterface<ImageKind> {};

TEST_P(ImageSampling, FollowsEachSampler) {
  const ImageKind& kind = GetParam();
  const Kernel sample = kernel(R"(
    kernel void k(IMAGE image, sampler_t sampler, global const float4* at, global float4* out) {
      float4 p = at[get_global_id(0)];
      out[get_global_id(0)] = read_imagef(image, sampler, AT);
    })",
                               kind.options());
  const Memory source = imageOf(kind, kRedFloat, counting<float>(kind.pixels()));
  const std::vector<Color> points = samplePoints(kind);
  const auto out = zeros<Color>(points.size());

  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    for (const auto& [normalized, addressing] :
         std::vector<std::pair<cl_bool, cl_addressing_mode>>{{0, CL_ADDRESS_CLAMP_TO_EDGE},
                                                             {0, CL_ADDRESS_CLAMP},
                                                             {1, CL_ADDRESS_CLAMP_TO_EDGE},
                                                             {1, CL_ADDRESS_CLAMP},
                                                             {1, CL_ADDRESS_REPEAT},
                                                             {1, CL_ADDRESS_MIRRORED_REPEAT}}) {
      SCOPED_TRACE(testing::Message()
                   << std::hex << normalized << ' ' << addressing << ' ' << filter);
      const SamplingModel model{kind, addressing, filter};
      std::vector<Color> given = points;
      for (Color& point : given) point = normalized != 0 ? model.normalize(point) : point;
      launch(sample, {points.size()}, source, sampler(normalized, addressing, filter),
             buffer(given), out);
      const std::vector<Color> colors = read(out);
      for (std::size_t i = 0; i < points.size(); ++i) {
        // Whole pixels are ties for a mirror.
        const bool isTie = addressing == CL_ADDRESS_MIRRORED_REPEAT &&
                           filter == CL_FILTER_NEAREST &&
                           std::any_of(points[i].begin(), points[i].end() - 1,
                                       [](float x) { return x == std::floor(x); });
        if (isTie) continue;
        ASSERT_EQ(colors[i], (Color{model.sample(points[i]), 0, 0, 1}))
            << testing::PrintToString(points[i]);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ImageSampling,
                         testing::Values(kPlain1d, kArray1d, kPlain2d, kArray2d, kPlain3d),
                         testing::PrintToStringParamName());

TEST_F(ImageTest, BorderIsOpaqueOnlyWithoutAnAlphaChannel) {
  const Kernel outside = kernel(R"(
    constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    kernel void k(image2d_t image, global float4* out) {
      *out = read_imagef(image, border, (int2)(-1, 0)); })");
  const auto out = zeros<Color>(1);
  for (const auto& [order, alpha] : std::vector<std::pair<cl_channel_order, float>>{
           {CL_R, 1}, {CL_RG, 1}, {CL_LUMINANCE, 1}, {CL_A, 0}, {CL_INTENSITY, 0}, {CL_BGRA, 0}}) {
    launch(outside, {1}, imageOf(kPlain2d, {order, CL_UNORM_INT8}, counting<int>(32, 0x10203040)),
           out);
    EXPECT_EQ(read(out)[0], (Color{0, 0, 0, alpha})) << order;
  }
}

class ImageHandles : public ImageTest, public testing::WithParamInterface<const char*> {};

TEST_P(ImageHandles, PassThroughFunctionsAndConditions) {
  const Program program = build(R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    __attribute__((noinline)) float inner(image1d_t image, sampler_t sampler, float x) {
      return read_imagef(image, sampler, x).x;
    }
    __attribute__((noinline)) float ignore(image1d_t image, sampler_t sampler) { return 100; }
    float outer(image1d_t image, float x) { return inner(image, edge, x) + ignore(image, edge); }
    kernel void k(image1d_t a, image1d_t b, image2d_t unused, sampler_t given, global float* out) {
      const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
      int i = get_global_id(0);
      out[i] = i == 0 ? outer(a, -5) : i == 1 ? inner(b, border, -5) : inner(b, given, 1);
    })",
                                GetParam());
  const auto out = zeros<float>(3);
  launch(kernel(program, "k"), {3}, imageOf(kPlain1d, kRedFloat, counting<float>(8)),
         imageOf(kPlain1d, kRedFloat, counting<float>(8, 11)), image(kPlain2d.descriptor(), kRgba8),
         sampler(CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_LINEAR), out);
  EXPECT_EQ(read(out), (std::vector<float>{101, 0, 11.5}));
}

INSTANTIATE_TEST_SUITE_P(, ImageHandles,
                         testing::Values("", "-cl-opt-disable", "-cl-std=CLC++2021"));

TEST_F(ImageTest, SamplersAnswerQueriesAndRefuseUnknownModes) {
  const std::vector<cl_sampler_properties> properties{CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  const auto made = create<Sampler>(clCreateSamplerWithProperties, context, properties.data());
  EXPECT_EQ(query<cl_uint>(clGetSamplerInfo, made, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR + 0U);
  EXPECT_EQ(query<cl_uint>(clGetSamplerInfo, made, CL_SAMPLER_ADDRESSING_MODE),
            CL_ADDRESS_CLAMP + 0U);
  EXPECT_EQ(query<cl_bool>(clGetSamplerInfo, made, CL_SAMPLER_NORMALIZED_COORDS), 1U);
  EXPECT_EQ(query<cl_context>(clGetSamplerInfo, made, CL_SAMPLER_CONTEXT), context.get());
  EXPECT_EQ(
      query<std::vector<cl_sampler_properties>>(clGetSamplerInfo, made, CL_SAMPLER_PROPERTIES),
      properties);

  for (const std::vector<cl_sampler_properties>& bad : std::vector<std::vector<cl_ulong>>{
           {CL_SAMPLER_FILTER_MODE, CL_ADDRESS_NONE, 0},
           {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_NONE + (1UL << 32), 0},
           {CL_SAMPLER_NORMALIZED_COORDS, 2, 0},
           {CL_SAMPLER_CONTEXT, 1, 0},
           {CL_SAMPLER_NORMALIZED_COORDS, 1, CL_SAMPLER_NORMALIZED_COORDS, 1, 0}}) {
    EXPECT_EQ(statusOf(clCreateSamplerWithProperties, context, bad.data()), CL_INVALID_VALUE);
  }
}

}  // namespace
}  // namespace cuttle::test

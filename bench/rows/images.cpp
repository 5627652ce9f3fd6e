#include <algorithm>
#include <array>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

constexpr std::array<size_t, 3> kOrigin{};

// An image of side by side pixels a slice, each pixel one word.
struct Picture {
  Picture(Job& job, size_t side, size_t slices)
      : region{side, side, slices},
        pixels(side * side * slices),
        image(job.hold(
            job.session().createImage(slices > 1 ? Range{side, side, slices} : Range{side, side}),
            4 * pixels)) {}
  explicit Picture(Job& job) : Picture(job, job.size(16, 6144), 1) {}

  void copyFrom(cl_command_queue queue, const Buffer& buffer) const {
    CHECK_CL(clEnqueueCopyBufferToImage, queue, buffer.get(), image.get(), 0, kOrigin.data(),
             region.data(), 0, nullptr, nullptr);
  }

  void copyTo(cl_command_queue queue, const Buffer& buffer) const {
    CHECK_CL(clEnqueueCopyImageToBuffer, queue, image.get(), buffer.get(), kOrigin.data(),
             region.data(), 0, 0, nullptr, nullptr);
  }

  Noise<cl_uint> randomize(Job& job) const {
    auto contents = job.random<cl_uint>(pixels);
    job.onReset(
        [*this, contents, queue = job.session().queue()] { copyFrom(queue.get(), contents); });
    return contents;
  }

  // The image starts with other contents, and must end with these.
  void expect(Job& job, const std::function<double(size_t)>& reference) const {
    randomize(job);
    const auto result = job.output<cl_uint>(pixels);
    job.onCheck([*this, result, queue = job.session().queue()] { copyTo(queue.get(), result); });
    job.expect(result, reference);
  }

  std::array<size_t, 3> region;
  size_t pixels;
  Buffer image;
};

auto readImage(bool volume) {
  return [=](Job& job) {
    const int side = job.size(16, volume ? 320 : 6144), slices = volume ? job.size(2, side) : 1;
    const Picture picture(job, side, slices);
    const auto contents = picture.randomize(job);
    const auto out = job.output(picture.pixels);
    job.launch({side, side, slices}, {16, 16, 1}, picture.image, out);
    const auto mean = [&](int i) {
      const int right = i % side + 1 < side ? 1 : 0, down = i / side % side + 1 < side ? side : 0;
      return sumOver(4, [&](int k) { return contents[i + k % 2 * right + k / 2 * down] & 255; }) /
             (4 * 255);
    };
    job.expect(out, mean, 5e-3);
  };
}

void writeImage(Job& job) {
  const Picture picture(job);
  const auto in = job.random<cl_uint>(picture.pixels);
  const auto side = static_cast<int>(picture.region[0]);
  job.launch({side, side}, {16, 16}, in, picture.image);
  picture.expect(job, [&](size_t i) { return in[i]; });
}

void copyImage(Job& job) {
  const Picture from(job), to(job);
  const auto contents = from.randomize(job);
  job.command(4 * to.pixels, [=](cl_command_queue queue) {
    CHECK_CL(clEnqueueCopyImage, queue, from.image.get(), to.image.get(), kOrigin.data(),
             kOrigin.data(), to.region.data(), 0, nullptr, nullptr);
  });
  to.expect(job, [&](size_t i) { return contents[i]; });
}

void copyBufferToImage(Job& job) {
  const Picture picture(job);
  const auto in = job.random<cl_uint>(picture.pixels);
  job.command(4 * picture.pixels, [=](cl_command_queue queue) { picture.copyFrom(queue, in); });
  picture.expect(job, [&](size_t i) { return in[i]; });
}

void copyImageToBuffer(Job& job) {
  const Picture picture(job);
  const auto contents = picture.randomize(job);
  const auto out = job.output<cl_uint>(picture.pixels);
  job.command(4 * picture.pixels, [=](cl_command_queue queue) { picture.copyTo(queue, out); });
  job.expect(out, [&](size_t i) { return contents[i]; });
}

void fillImage(Job& job) {
  const Picture picture(job);
  job.command(4 * picture.pixels, [=](cl_command_queue queue) {
    const std::array colour{1.0F, 0.0F, 0.2F, 1.0F};
    CHECK_CL(clEnqueueFillImage, queue, picture.image.get(), colour.data(), kOrigin.data(),
             picture.region.data(), 0, nullptr, nullptr);
  });
  picture.expect(job, [](size_t) { return 0xFF3300FF; });
}

}  // namespace

void addImageRows(Rows& rows) {
  addFeatureRows(rows, "image", "images",
                 {{"image_read_nearest", readImage(false)},
                  {"image_read_linear", readImage(false)},
                  {"image_read_samplerless", readImage(false)},
                  {"image_read_3d", readImage(true)},
                  {"image_write", writeImage},
                  {"copy_image", copyImage},
                  {"copy_buffer_to_image", copyBufferToImage},
                  {"copy_image_to_buffer", copyImageToBuffer},
                  {"fill_image", fillImage}});
}

}  // namespace cuttle::bench

#pragma once

// OpenGL is NVIDIA's on a GPU, and otherwise Mesa's software renderer.

#include "api/api_test.h"
#include "headless_gl.h"

namespace cuttle::test {

// A base of its own, so that OpenGL outlives the OpenCL context.
struct WithGl {
  example::HeadlessGl gl;
};

class GlTest : public WithGl, public ApiTest {
 public:
  GlTest() {
    const auto remember = [](const char* sentence, const void*, std::size_t, void* test) {
      static_cast<GlTest*>(test)->lastGlError = sentence;
    };
    context = create<Context>(clCreateContextFromType, gl.properties().data(), CL_DEVICE_TYPE_GPU,
                              +remember, static_cast<void*>(this));
    queue = makeQueue();
  }
  void TearDown() override { EXPECT_EQ(glGetError(), GL_NO_ERROR); }

  static GLuint glBuffer(const std::vector<int>& values) {
    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, values.size() * sizeof(int), values.data(), GL_DYNAMIC_DRAW);
    return name;
  }
  static std::vector<int> contents(GLuint name, std::size_t count) {
    std::vector<int> values(count);
    glGetNamedBufferSubData(name, 0, count * sizeof(int), values.data());
    return values;
  }
  [[nodiscard]] Memory share(GLuint name) const {
    return create<Memory>(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, name);
  }

  void acquire(const Memory& object, cl_event wait = nullptr) const {
    check(clEnqueueAcquireGLObjects(queue, 1, object.address(), wait != nullptr ? 1 : 0,
                                    wait != nullptr ? &wait : nullptr, nullptr));
  }
  void release(const Memory& object) const {
    check(clEnqueueReleaseGLObjects(queue, 1, object.address(), 0, nullptr, nullptr));
  }

  std::string lastGlError;
};

}  // namespace cuttle::test

#include "interop/gl/gl_test.h"

namespace cuttle::test {
namespace {

[[maybe_unused]] const bool kHasTwoDevices = emulateDevices(2);

TEST_F(GlTest, TheApisTakeTurnsWithNoFinish) {
  const GLuint name = glBuffer(std::vector<int>(64));
  const Memory values = share(name);
  const Kernel add = shared("add");
  for (int frame = 0; frame < 5; ++frame) {
    glNamedBufferSubData(name, 0, 64 * sizeof(int), countingUp(64, frame).data());
    acquire(values);
    for (int step = 0; step < 40; ++step) launch(add, {64}, values, 1);
    release(values);
    EXPECT_EQ(contents(name, 64), countingUp(64, frame + 40));
  }
}

TEST_F(GlTest, DescribesABufferAndLeavesOpenGlsBindings) {
  const GLuint bound = glBuffer({1});
  const GLuint name = glBuffer(countingUp(25));
  glBindBuffer(GL_COPY_READ_BUFFER, bound);
  const Memory values = share(name);
  GLint stillBound = 0;
  glGetIntegerv(GL_COPY_READ_BUFFER_BINDING, &stillBound);
  EXPECT_EQ(stillBound, bound);
  cl_gl_object_type type = 0;
  GLuint named = 0;
  check(clGetGLObjectInfo(values, &type, &named));
  EXPECT_EQ(std::pair(type, named), std::pair(cl_gl_object_type{CL_GL_OBJECT_BUFFER}, name));
  EXPECT_EQ(query<std::size_t>(clGetMemObjectInfo, values, CL_MEM_SIZE), 100);
  EXPECT_EQ(clGetGLTextureInfo(values, CL_GL_MIPMAP_LEVEL, 0, nullptr, nullptr),
            CL_INVALID_GL_OBJECT);
}

TEST_F(GlTest, LaunchesBehindAHeldAcquireFindTheBuffer) {
  const GLuint name = glBuffer(countingUp(256));
  const Buffer<int> values{share(name), 256};
  const Event gate = userEvent();
  acquire(values, gate);
  launch(shared("add"), {128}, part(values, 128, 128), -128);
  release(values);
  std::thread([&] { check(clSetUserEventStatus(gate, CL_COMPLETE)); }).join();
  check(clFinish(queue));
  const std::vector<int> seen = contents(name, 256);
  EXPECT_EQ(std::vector(seen.begin() + 128, seen.end()), countingUp(128));
  EXPECT_EQ(seen[127], 127);
}

TEST_F(GlTest, AThreadWithoutOpenGlWorksAfterAFence) {
  const GLuint name = glBuffer({1, 2});
  GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glFlush();
  std::thread([&] {
    const auto drawn = create<Event>(EXTENSION(clCreateEventFromGLsyncKHR), context, fence);
    EXPECT_EQ(query<cl_command_type>(clGetEventInfo, drawn, CL_EVENT_COMMAND_TYPE),
              CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    EXPECT_EQ(clSetUserEventStatus(drawn, CL_COMPLETE), CL_INVALID_EVENT);
    const Memory values = share(name);
    acquire(values, drawn);
    launch(shared("add"), {2}, values, 5);
    release(values);
    check(clFinish(queue));
    EXPECT_EQ(eglGetCurrentContext(), EGL_NO_CONTEXT);
  }).join();
  glDeleteSync(fence);
  EXPECT_THAT(contents(name, 2), ElementsAre(6, 7));
}

TEST_F(GlTest, AnotherCurrentContextIsPutBack) {
  const GLuint name = glBuffer({1});
  EGLDisplay display = eglGetCurrentDisplay();
  EGLContext own = eglGetCurrentContext();
  EGLContext other = eglCreateContext(display, EGL_NO_CONFIG_KHR, own, nullptr);
  glFinish();
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, other);
  const Memory values = share(name);
  acquire(values);
  launch(shared("add"), {1}, values, 5);
  release(values);
  EXPECT_EQ(eglGetCurrentContext(), other);
  EXPECT_THAT(contents(name, 1), ElementsAre(6));
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, own);
  eglDestroyContext(display, other);
}

TEST_F(GlTest, ForgottenAndRepeatedHandOversAreForgiven) {
  const GLuint name = glBuffer({1});
  const Memory values = share(name);
  const Kernel add = shared("add");
  release(values);
  launch(add, {1}, values, 10);
  acquire(values);
  acquire(values);
  launch(add, {1}, values, 100);
  const std::array twice{values.get(), values.get()};
  check(clEnqueueReleaseGLObjects(queue, 2, twice.data(), 0, nullptr, nullptr));
  EXPECT_THAT(contents(name, 1), ElementsAre(111));
}

TEST_F(GlTest, AnotherDevicesWritesComeBackAtTheRelease) {
  if (devices().size() < 2) GTEST_SKIP() << "This test needs two devices.";
  context = create<Context>(clCreateContext, gl.properties().data(), 2, devices().data(), nullptr,
                            nullptr);
  queue = makeQueue();
  const Queue other = makeQueue(0, devices()[1]);
  const GLuint name = glBuffer({1, 2});
  const Memory values = share(name);
  const Kernel add = shared("add");
  setArguments(add, values, 5);
  acquire(values);
  check(clFinish(queue));
  check(enqueue(other, add, {2}));
  check(clFinish(other));
  EXPECT_EQ(clEnqueueReleaseGLObjects(other, 1, values.address(), 0, nullptr, nullptr),
            CL_INVALID_COMMAND_QUEUE);
  release(values);
  EXPECT_THAT(contents(name, 2), ElementsAre(6, 7));
  EXPECT_EQ(statusOf(clCreateContext, gl.properties().data(), 1, &devices()[1], nullptr, nullptr),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

TEST_F(GlTest, RefusesWhatIsNotShared) {
  EXPECT_EQ(statusOf(clCreateFromGLBuffer, context, 0, 12345), CL_INVALID_GL_OBJECT);
  EXPECT_THAT(lastGlError, HasSubstr("no buffer 12345"));
  EXPECT_EQ(statusOf(clCreateFromGLBuffer, context, 0, glBuffer({})), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(statusOf(clCreateFromGLBuffer, context, CL_MEM_COPY_HOST_PTR, glBuffer({1})),
            CL_INVALID_VALUE);
  const auto plain = zeros<int>(1);
  EXPECT_EQ(clEnqueueAcquireGLObjects(queue, 1, plain.address(), 0, nullptr, nullptr),
            CL_INVALID_GL_OBJECT);
  EXPECT_EQ(clEnqueueAcquireGLObjects(queue, 0, nullptr, 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(statusOf(EXTENSION(clCreateEventFromGLsyncKHR), context, nullptr),
            CL_INVALID_GL_OBJECT);

  const auto withoutGl = create<Context>(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  EXPECT_EQ(statusOf(clCreateFromGLBuffer, withoutGl, 0, glBuffer({1})), CL_INVALID_CONTEXT);
  auto properties = gl.properties();
  properties[3] = 0;
  EXPECT_EQ(statusOf(clCreateContext, properties.data(), 1, &device, nullptr, nullptr),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

}  // namespace
}  // namespace cuttle::test

// Memory and semaphores by file descriptor. Only Vulkan makes memory that a GPU imports, so those
// tests use the emulator's kind, a memfd; Khronos' test_vulkan covers the GPU.

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "interop/interop_test.h"

namespace cuttle::test {
namespace {

cl_int releaseSemaphore(cl_semaphore_khr semaphore) {
  return EXTENSION(clReleaseSemaphoreKHR)(semaphore);
}

using Semaphore = Handle<cl_semaphore_khr, releaseSemaphore>;
using Properties = std::vector<cl_properties>;

// A closed descriptor's number may be another thread's file by now.
bool areSameFile(int one, int other) {
  std::array<struct stat, 2> files{};
  return fstat(one, &files[0]) == 0 && fstat(other, &files[1]) == 0 &&
         files[0].st_ino == files[1].st_ino;
}

// What another API would export.
struct ExportedMemory {
  explicit ExportedMemory(const std::vector<int>& values) : count(values.size()) {
    EXPECT_EQ(::write(file, values.data(), count * sizeof(int)), count * sizeof(int));
  }
  ~ExportedMemory() { close(file); }
  ExportedMemory(const ExportedMemory&) = delete;
  ExportedMemory& operator=(const ExportedMemory&) = delete;

  [[nodiscard]] Properties properties() const {
    return {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, cl_properties(dup(file)), 0};
  }
  [[nodiscard]] std::vector<int> values() const {
    std::vector<int> now(count);
    EXPECT_EQ(pread(file, now.data(), count * sizeof(int), 0), count * sizeof(int));
    return now;
  }

  int file = memfd_create("exported", MFD_CLOEXEC);
  std::size_t count;
};

class ExternalTest : public ApiTest {
 public:
  [[nodiscard]] Semaphore semaphore(Properties more) const {
    more.insert(more.end(), {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0});
    return create<Semaphore>(EXTENSION(clCreateSemaphoreWithPropertiesKHR), context, more.data());
  }
  [[nodiscard]] Semaphore imported(int file) const {
    return semaphore({CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, cl_properties(file)});
  }
  static void signal(cl_command_queue on, const Semaphore& which) {
    check(EXTENSION(clEnqueueSignalSemaphoresKHR)(on, 1, which.address(), nullptr, 0, nullptr,
                                                  nullptr));
  }
  static void await(cl_command_queue on, const Semaphore& which) {
    check(EXTENSION(clEnqueueWaitSemaphoresKHR)(on, 1, which.address(), nullptr, 0, nullptr,
                                                nullptr));
  }
  cl_int acquire(const Memory& object) const {
    return EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, object.address(), 0, nullptr,
                                                            nullptr);
  }
  cl_int release(const Memory& object) const {
    return EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, object.address(), 0, nullptr,
                                                            nullptr);
  }
};

TEST_F(ExternalTest, AKernelTakesTurnsWithAnotherApi) {
  SKIP_WITHOUT_EMULATOR();
  const Kernel add = shared("add");
  const ExportedMemory memory(std::vector<int>(4));
  const int ready = eventfd(0, EFD_CLOEXEC);
  const int done = eventfd(0, EFD_CLOEXEC);
  {
    const Properties list = memory.properties();
    const auto values =
        create<Memory>(clCreateBufferWithProperties, context, list.data(), 0, 16, nullptr);
    EXPECT_FALSE(areSameFile(list[1], memory.file));
    EXPECT_EQ(query<Properties>(clGetMemObjectInfo, values, CL_MEM_PROPERTIES), list);
    // All of the handles go while the commands still wait.
    await(queue, imported(dup(ready)));
    check(acquire(values));
    launch(add, {4}, values, 10);
    check(release(values));
    signal(queue, imported(dup(done)));
  }
  EXPECT_EQ(pwrite(memory.file, countingUp(4).data(), 16, 0), 16);
  eventfd_write(ready, 1);
  eventfd_t signals = 0;
  eventfd_read(done, &signals);
  EXPECT_THAT(memory.values(), ElementsAre(10, 11, 12, 13));
  close(ready);
  close(done);
  freeMemory(device);
  EXPECT_EQ(emulatorCount("live external-memory"), 0);
  EXPECT_EQ(emulatorCount("live external-semaphore"), 0);
}

TEST_F(ExternalTest, AKernelReadsAndWritesAnImportedImage) {
  SKIP_WITHOUT_EMULATOR();
  const ExportedMemory memory(countingUp(6));
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 3, 2};
  auto image = create<Memory>(clCreateImageWithProperties, context, memory.properties().data(), 0,
                              &format, &shape, nullptr);
  check(acquire(image));
  launch(kernel(R"(kernel void k(read_write image2d_t image) {
           int2 at = (int2)(get_global_id(0), get_global_id(1));
           write_imagei(image, at, -read_imagei(image, at));
         })",
                "-cl-std=CL3.0"),
         {3, 2}, image);
  check(release(image));
  check(clFinish(queue));
  EXPECT_THAT(memory.values(), ElementsAre(0, -1, -2, -3, -4, -5));
  image.reset();
  freeMemory(device);
  EXPECT_EQ(emulatorCount("live external-memory"), 0);
  EXPECT_EQ(emulatorCount("live mipmapped-array"), 0);
}

TEST_F(ExternalTest, ARefusedImportLeavesTheFileOpen) {
  const int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
  const auto import = [&](const Properties& list, cl_mem_flags flags, std::size_t size) {
    return statusOf(clCreateBufferWithProperties, context, list.data(), flags, size, nullptr);
  };
  const Properties list{CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, cl_properties(file), 0};
  EXPECT_EQ(import(list, 0, 16), CL_INVALID_VALUE);
  EXPECT_THAT(lastError(), HasSubstr("cannot be imported"));
  EXPECT_EQ(import(list, 0, 0), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(import(list, CL_MEM_ALLOC_HOST_PTR, 16), CL_INVALID_VALUE);
  EXPECT_THROW((void)imported(file), std::runtime_error);
  EXPECT_EQ(close(file), 0);

  EXPECT_EQ(import({list[0], cl_properties(-1), 0}, 0, 16), CL_INVALID_VALUE);
  EXPECT_EQ(import({CL_MEM_DEVICE_HANDLE_LIST_KHR, cl_properties(device), 0, 0}, 0, 16),
            CL_INVALID_PROPERTY);
  EXPECT_EQ(acquire(zeros<int>(1)), CL_INVALID_MEM_OBJECT);
}

TEST_F(ExternalTest, NoSemaphoreTakesASyncFile) {
  EXPECT_EQ(EXTENSION(clReImportSemaphoreSyncFdKHR)(semaphore({}), nullptr, -1),
            CL_INVALID_SEMAPHORE_KHR);
}

TEST_F(ExternalTest, AnExportedSemaphoreOrdersTheQueueThatImportsIt) {
  if (query<std::vector<cl_uint>>(clGetDeviceInfo, device,
                                  CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)
          .empty()) {
    ASSERT_FALSE(onEmulator());
    GTEST_SKIP() << "This test needs Vulkan.";
  }
  const auto exportFile = [&](cl_semaphore_khr from) {
    return query<int>(EXTENSION(clGetSemaphoreHandleForTypeKHR), from, device,
                      CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
  };
  const Semaphore original =
      semaphore({CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, 0});
  const Semaphore twin = imported(exportFile(original));
  EXPECT_TRUE(
      query<cl_bool>(EXTENSION(clGetSemaphoreInfoKHR), original, CL_SEMAPHORE_EXPORTABLE_KHR));
  EXPECT_THROW(exportFile(twin), std::runtime_error);

  const Kernel add = shared("add");
  const auto values = zeros<int>(64);
  const Queue other = makeQueue();
  for (int round = 1; round <= 3; ++round) {
    for (int step = 0; step < 100; ++step) launch(add, {64}, values, 1);
    signal(queue, original);
    await(other, twin);
    EXPECT_THAT(read(values, other), Each(100 * round));
  }
}

}  // namespace
}  // namespace cuttle::test

# scripts/setup puts what Debian lacks here.
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/conda)

find_package(Threads REQUIRED)
find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_program(CUTTLE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
add_link_options(-B${LLVM_TOOLS_BINARY_DIR})
set(CMAKE_LINKER_TYPE LLD)

set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
find_path(CUTTLE_CUDA_INCLUDE cuda.h HINTS ${cuda_roots}
  PATH_SUFFIXES include targets/x86_64-linux/include REQUIRED)
find_file(CUTTLE_LIBDEVICE libdevice.10.bc HINTS ${cuda_roots} PATH_SUFFIXES nvvm/libdevice REQUIRED)
find_program(CUTTLE_PTXAS ptxas HINTS ${cuda_roots} PATH_SUFFIXES bin)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUTTLE_CUDA_INCLUDE})

# Only their headers: Cuttle finds these libraries at run time, and only when a program shares.
find_path(CUTTLE_GL_INCLUDE GL/glcorearb.h REQUIRED)
find_path(CUTTLE_EGL_INCLUDE EGL/egl.h REQUIRED)
find_path(CUTTLE_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)

find_path(CUTTLE_OPENCL_INCLUDE CL/cl_function_types.h REQUIRED)
find_library(CUTTLE_OPENCL_LOADER NAMES libOpenCL.so.1 REQUIRED)
add_library(opencl_headers INTERFACE)
target_include_directories(opencl_headers SYSTEM INTERFACE ${CUTTLE_OPENCL_INCLUDE})
target_compile_definitions(opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300
  CL_ENABLE_BETA_EXTENSIONS CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS)
add_library(opencl_loader INTERFACE)
target_link_libraries(opencl_loader INTERFACE opencl_headers ${CUTTLE_OPENCL_LOADER})

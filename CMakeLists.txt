cmake_minimum_required(VERSION 4.4)
project(Cuttle VERSION 0.1.0 DESCRIPTION "An OpenCL driver for NVIDIA GPUs" LANGUAGES C CXX)

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(include)
if(CUTTLE_COMPILER_FROM)
  include(cmake/BorrowedCompiler.cmake)
else()
  add_subdirectory(backend/builtins)
  add_subdirectory(backend/compiler)
endif()
add_subdirectory(backend/trace)
add_subdirectory(backend/tuning)
add_subdirectory(backend/cuda)
add_subdirectory(backend/emulator)
add_subdirectory(icd)
add_subdirectory(tools)
add_subdirectory(examples)
add_subdirectory(bench)

# All that a user runs.
add_custom_target(cuttle_product)
add_dependencies(cuttle_product
  cuttle_icd cuttle_compiler cuttle_builtins cuttle_emulator cuttle_command)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/Packaging.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuttle_cuda STATIC ${sources})
target_include_directories(cuttle_cuda PRIVATE ${PROJECT_SOURCE_DIR}/backend)
target_link_libraries(cuttle_cuda PUBLIC cuttle_interface
  PRIVATE cuda_headers cuttle_compiler_client cuttle_trace cuttle_tuning ${CMAKE_DL_LIBS})
# GCC reports reads past a small_vector's inline storage, on paths that cannot be taken.
target_compile_options(cuttle_cuda PRIVATE -Wno-stringop-overread)

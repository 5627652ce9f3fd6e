file(GLOB sources CONFIGURE_DEPENDS load/*.cpp run/*.cpp instructions/*.cpp)
add_library(cuttle_ptx STATIC ${sources})
target_include_directories(cuttle_ptx PUBLIC include PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cuttle_ptx PRIVATE Boost::headers Threads::Threads)
# Each floating-point operation rounds once, as written, and the loops over lanes vectorise.
target_compile_options(cuttle_ptx PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
  -fno-strict-aliasing -fopenmp-simd
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v3>)

# Apart from cuttle-bench, which must start on machines without OpenGL.
add_executable(cuttle_bench_gl hand_over.cpp)
set_target_properties(cuttle_bench_gl PROPERTIES OUTPUT_NAME cuttle-bench-gl)
target_link_libraries(cuttle_bench_gl PRIVATE headless_gl)

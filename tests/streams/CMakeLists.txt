cuttle_add_test(stream_tests LABELS runtime LIBRARIES cuttle_test_support cuttle_interface)
set(backend ${PROJECT_SOURCE_DIR}/backend/cuda)
target_sources(stream_tests PRIVATE ${backend}/chain_lengths.cpp ${backend}/task_pool.cpp)
target_include_directories(stream_tests PRIVATE ${backend})

cuttle_add_test(printf_test LABELS runtime LIBRARIES cuttle_test_support cuttle_interface)
target_sources(printf_test PRIVATE ${PROJECT_SOURCE_DIR}/backend/cuda/printf_output.cpp)
target_include_directories(printf_test PRIVATE ${PROJECT_SOURCE_DIR}/backend/cuda)

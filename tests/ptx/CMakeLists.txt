cuttle_add_test(ptx_tests LABELS runtime LIBRARIES cuttle_ptx)
target_include_directories(ptx_tests PRIVATE ${PROJECT_SOURCE_DIR}/include)

cuttle_add_test(dialect_tests LIBRARIES cuttle_test_support ${CUTTLE_SPIRV_TOOLS})

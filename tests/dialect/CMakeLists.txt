cuttle_add_test(dialect_tests LIBRARIES cuttle_test_support
  ${CUTTLE_PRIVATE_DIR}/spirv/libSPIRV-Tools.so)

# The compiler's copy lies beside an empty C++ library, which only the compiler can do with.
set(validator ${CMAKE_CURRENT_BINARY_DIR}/libSPIRV-Tools.so)
configure_file(${CUTTLE_SPIRV_VALIDATOR} ${validator} COPYONLY)
cuttle_add_test(dialect_tests LIBRARIES cuttle_test_support ${validator})

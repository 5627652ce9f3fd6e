cuttle_add_test(codegen_tests LIBRARIES cuttle_test_support cuttle_compiler_client cuttle_process)
target_compile_definitions(codegen_tests PRIVATE PTXAS="${CUTTLE_PTXAS}"
  BENCH_KERNELS="${PROJECT_SOURCE_DIR}/bench/kernels")

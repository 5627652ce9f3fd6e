add_executable(fault_scenarios scenarios/scenarios.cpp)
set_target_properties(fault_scenarios PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(fault_scenarios PRIVATE -O0)
target_link_libraries(fault_scenarios PRIVATE cuttle_test_support Threads::Threads ${CMAKE_DL_LIBS})

cuttle_add_test(fault_tests LABELS runtime
  LIBRARIES cuttle_test_support cuttle_process DEPENDS fault_scenarios)
# Other programs would disturb its reading of the GPU's memory.
set_tests_properties(fault_tests PROPERTIES RUN_SERIAL ON)

cuttle_add_test(command_tests
  LIBRARIES cuttle_test_support cuttle_process nlohmann_json::nlohmann_json
  DEPENDS cuttle_product cuttle_example)
target_link_libraries(command_tests PRIVATE cuttle_interface)

# Other people's programs, through the real loader.
function(add_program_test name)
  add_test(NAME ${name} COMMAND cuttle_command run -- ${ARGN})
  set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "CUTTLE_CACHE_DIR=${cache};XDG_CACHE_HOME=${cache};PYOPENCL_NO_CACHE=1")
endfunction()

add_program_test(pyopencl ${PROJECT_SOURCE_DIR}/examples/arrays.py)

target_compile_definitions(command_tests PRIVATE
  CUTTLE_BENCH_KERNELS="${PROJECT_SOURCE_DIR}/bench/kernels")

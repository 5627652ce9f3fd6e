find_package(GTest REQUIRED)
add_custom_target(runtime_tests)

# cuttle_add_test(NAME [LABELS ...] [LIBRARIES ...] [DEPENDS ...]) makes one test program of the
# C++ files in the calling folder. Tests labelled "runtime" also run under the sanitizers.
function(cuttle_add_test name)
  cmake_parse_arguments(ARG "" "" "LABELS;LIBRARIES;DEPENDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising GoogleTest's macros takes longer than the tests run.
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 900)
  if("runtime" IN_LIST ARG_LABELS)
    add_dependencies(runtime_tests ${name})
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  file(STRINGS ${suite} runtime_labels REGEX "LABELS.* runtime")
  # The other suites may need the compiler's own targets.
  if(NOT CUTTLE_COMPILER_FROM OR runtime_labels OR folder MATCHES "/support$")
    add_subdirectory(${folder})
  endif()
endforeach()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Cuttle needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Set CC and CXX, and use a new build folder.")
endif()

option(BUILD_TESTING "Build the tests" ON)
option(CMAKE_UNITY_BUILD "Compile in batches, which makes a full build several times faster" ON)
set(CUTTLE_SANITIZE "" CACHE STRING "Sanitizers for the runtime, as -fsanitize takes them")
set(CUTTLE_COMPILER_FROM "" CACHE PATH "Another build folder, whose compiler and built-ins to use")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and scanned files cannot be batched.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-ignored-attributes)

if(CUTTLE_SANITIZE)
  add_compile_options(-fsanitize=${CUTTLE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${CUTTLE_SANITIZE})
else()
  # The machine, or the program that loads Cuttle, may have older run-time libraries than GCC's.
  # Only the unwinder stays shared, since a process must have just one.
  add_link_options($<$<LINK_LANGUAGE:CXX>:-static-libstdc++> LINKER:--gc-sections)
  link_libraries(gcc)
endif()

# The build tree has the installed tree's shape, so both find their parts by relative paths.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CUTTLE_PRIVATE_DESTINATION lib/cuttle)
set(CUTTLE_PRIVATE_DIR ${PROJECT_BINARY_DIR}/${CUTTLE_PRIVATE_DESTINATION})
file(MAKE_DIRECTORY ${CUTTLE_PRIVATE_DIR})

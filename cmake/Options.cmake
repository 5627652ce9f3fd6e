option(BUILD_TESTING "Build the tests" ON)
set(CUTTLE_SANITIZE "" CACHE STRING "Sanitizers for the runtime, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-ignored-attributes)

if(CUTTLE_SANITIZE)
  add_compile_options(-fsanitize=${CUTTLE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${CUTTLE_SANITIZE})
endif()

# The build tree has the installed tree's shape, so both find their parts by relative paths.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CUTTLE_PRIVATE_DESTINATION lib/cuttle)
set(CUTTLE_PRIVATE_DIR ${PROJECT_BINARY_DIR}/${CUTTLE_PRIVATE_DESTINATION})
file(MAKE_DIRECTORY ${CUTTLE_PRIVATE_DIR})

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(embedded "")
foreach(path IN LISTS kernel_files)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND embedded "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_kernels.inc CONTENT "@embedded@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp rows/*.cpp)
add_executable(cuttle_bench ${sources})
set_target_properties(cuttle_bench PROPERTIES OUTPUT_NAME cuttle-bench)
target_include_directories(cuttle_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# For quoted includes only: the script called compare would hide <compare>.
target_compile_options(cuttle_bench PRIVATE -iquote${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cuttle_bench PRIVATE opencl_loader Threads::Threads
  nlohmann_json::nlohmann_json CLI11::CLI11)
# Nothing here is timed, and optimising the option parser takes most of the build.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(gl)

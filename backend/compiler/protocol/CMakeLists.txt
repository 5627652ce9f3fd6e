add_library(cuttle_compiler_protocol STATIC channel.cpp digest.cpp)
target_include_directories(cuttle_compiler_protocol PUBLIC ..)
target_link_libraries(cuttle_compiler_protocol PUBLIC cuttle_interface)
# The compiler process links this too, and has no sanitizer runtime.
target_compile_options(cuttle_compiler_protocol PRIVATE -fno-sanitize=all)

add_subdirectory(protocol)
add_subdirectory(client)

# LLVM's archives are not instrumented, and its allocators poison memory in code that is.
if(CUTTLE_SANITIZE)
  add_compile_options(-fno-sanitize=all)
  add_link_options(-fno-sanitize=all)
endif()

# Clang's CMake targets link the shared LLVM, so the archives are named here. The linker takes from
# them only what is used.
file(GLOB llvm_archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libPolly*.a)
set(clang_archives Analysis AnalysisLifetimeSafety APINotes AST ASTMatchers Basic CodeGen Driver
  Edit Frontend Lex Options Parse Sema Serialization Support)
list(TRANSFORM clang_archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
find_library(CUTTLE_ZLIB libz.a REQUIRED)
find_library(CUTTLE_ZSTD libzstd.a REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS frontend/*.cpp codegen/*.cpp)
add_library(cuttle_compiler_core STATIC ${core_sources})
target_include_directories(cuttle_compiler_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(cuttle_compiler_core SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
# The time goes into LLVM's own code, and its headers are slow to optimise.
target_compile_options(cuttle_compiler_core PRIVATE -O1)
target_link_libraries(cuttle_compiler_core PUBLIC cuttle_interface
  PRIVATE ${clang_archives} ${llvm_archives} ${CUTTLE_ZLIB} ${CUTTLE_ZSTD})
target_link_options(cuttle_compiler_core INTERFACE -no-pie)

# Clang's header of OpenCL types and constants, as a string literal.
set(base_header ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/opencl-c-base.h)
file(READ ${base_header} base_text)
file(CONFIGURE OUTPUT opencl-c-base.inc CONTENT "R\"header(@base_text@)header\"\n" @ONLY)
target_include_directories(cuttle_compiler_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cuttle_compiler_core PUBLIC cuttle_compiler_protocol)

add_executable(cuttle_compiler process/main.cpp)
target_compile_options(cuttle_compiler PRIVATE -O1)
target_link_libraries(cuttle_compiler PRIVATE cuttle_compiler_core)
set_target_properties(cuttle_compiler PROPERTIES
  OUTPUT_NAME cuttle-compiler RUNTIME_OUTPUT_DIRECTORY ${CUTTLE_PRIVATE_DIR})
install(TARGETS cuttle_compiler DESTINATION ${CUTTLE_PRIVATE_DESTINATION})

include(spirv_translator.cmake)


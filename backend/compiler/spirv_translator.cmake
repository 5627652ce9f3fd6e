# Khronos' SPIR-V translator is a shared library that expects a shared LLVM. The compiler exports the
# symbols that it needs instead, and an empty library beside it answers to LLVM's name.
set(translator_name libLLVMSPIRVLib.so.22.1)
find_library(CUTTLE_SPIRV_TRANSLATOR ${translator_name} REQUIRED)
configure_file(${CUTTLE_SPIRV_TRANSLATOR} ${CUTTLE_PRIVATE_DIR}/spirv/${translator_name} COPYONLY)

# Debian's validator is too old for what LLVM writes today, so this is conda-forge's.
set(validator_name libSPIRV-Tools.so)
find_library(CUTTLE_SPIRV_VALIDATOR ${validator_name} REQUIRED)
configure_file(${CUTTLE_SPIRV_VALIDATOR} ${CUTTLE_PRIVATE_DIR}/spirv/${validator_name} COPYONLY)

execute_process(COMMAND ${CMAKE_NM} --dynamic ${CUTTLE_SPIRV_TRANSLATOR}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "_ZN5SPIRV23addSPIRVBIsLoweringPass[A-Za-z0-9_]+" lowering "${symbols}")
string(REGEX MATCHALL "[A-Za-z0-9_]+@LLVM_22" imports "${symbols}")
list(TRANSFORM imports REPLACE "(.+)@.*" "--undefined=\\1 --export-dynamic-symbol=\\1")
list(JOIN imports "\n" exports)
file(CONFIGURE OUTPUT spirv-exports.txt CONTENT "${exports}\n--export-dynamic-symbol=${lowering}\n")
target_link_options(cuttle_compiler PRIVATE LINKER:@${CMAKE_CURRENT_BINARY_DIR}/spirv-exports.txt)
target_link_libraries(cuttle_compiler_core PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(cuttle_compiler_core PRIVATE
  CUTTLE_SPIRV_TRANSLATOR="${translator_name}" CUTTLE_SPIRV_LOWERING="${lowering}"
  CUTTLE_SPIRV_VALIDATOR="${validator_name}")

file(CONFIGURE OUTPUT llvm-name.c CONTENT "")
file(CONFIGURE OUTPUT llvm-name.map CONTENT "LLVM_22.1 {};\n")
add_library(cuttle_llvm_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/llvm-name.c)
target_link_options(cuttle_llvm_name PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/llvm-name.map)
set_target_properties(cuttle_llvm_name PROPERTIES
  OUTPUT_NAME LLVM SUFFIX .so.22.1 LIBRARY_OUTPUT_DIRECTORY ${CUTTLE_PRIVATE_DIR}/spirv)
add_dependencies(cuttle_compiler cuttle_llvm_name)
install(DIRECTORY ${CUTTLE_PRIVATE_DIR}/spirv DESTINATION ${CUTTLE_PRIVATE_DESTINATION})

# Khronos' SPIR-V libraries expect a shared LLVM and a shared C++ library. The compiler exports the
# symbols that they need instead, and empty libraries beside them answer to those names.
set(spirv_dir ${CUTTLE_PRIVATE_DIR}/spirv)
set(translator_name libLLVMSPIRVLib.so.22.1)
find_library(CUTTLE_SPIRV_TRANSLATOR ${translator_name} REQUIRED)
configure_file(${CUTTLE_SPIRV_TRANSLATOR} ${spirv_dir}/${translator_name} COPYONLY)

# Debian's validator is too old for what LLVM writes today, so this is conda-forge's.
set(validator_name libSPIRV-Tools.so)
find_library(CUTTLE_SPIRV_VALIDATOR ${validator_name} REQUIRED)
configure_file(${CUTTLE_SPIRV_VALIDATOR} ${spirv_dir}/${validator_name} COPYONLY)

execute_process(COMMAND ${CMAKE_NM} --dynamic ${CUTTLE_SPIRV_TRANSLATOR} ${CUTTLE_SPIRV_VALIDATOR}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT empty.c CONTENT "")

# The compiler stands in for lib${name}${suffix}, whose symbols' versions match `pattern`.
function(stand_in_for name suffix pattern)
  string(REGEX MATCHALL "[A-Za-z0-9_]+@(${pattern})_[0-9.]+" imports "${symbols}")
  list(TRANSFORM imports REPLACE "(.+)@.*" "--undefined=\\1 --export-dynamic-symbol=\\1"
    OUTPUT_VARIABLE exports)
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT ${name}-exports.txt CONTENT "${exports}\n")
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_options(cuttle_compiler PRIVATE LINKER:@${stem}-exports.txt)
  set_property(TARGET cuttle_compiler APPEND PROPERTY LINK_DEPENDS ${stem}-exports.txt)

  list(TRANSFORM imports REPLACE ".+@" "" OUTPUT_VARIABLE versions)
  list(REMOVE_DUPLICATES versions)
  list(JOIN versions " {};\n" versions)
  file(CONFIGURE OUTPUT ${name}.map CONTENT "${versions} {};\n")
  add_library(cuttle_empty_${name} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_options(cuttle_empty_${name} PRIVATE LINKER:--version-script=${stem}.map)
  set_target_properties(cuttle_empty_${name} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${spirv_dir} LINK_DEPENDS ${stem}.map)
  add_dependencies(cuttle_compiler cuttle_empty_${name})
endfunction()

stand_in_for(LLVM .so.22.1 LLVM)
stand_in_for(stdc++ .so.6 "GLIBCXX|CXXABI")

string(REGEX MATCH "_ZN5SPIRV23addSPIRVBIsLoweringPass[A-Za-z0-9_]+" lowering "${symbols}")
target_link_options(cuttle_compiler PRIVATE LINKER:--export-dynamic-symbol=${lowering})
target_link_libraries(cuttle_compiler_core PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(cuttle_compiler_core PRIVATE
  CUTTLE_SPIRV_TRANSLATOR="${translator_name}" CUTTLE_SPIRV_LOWERING="${lowering}"
  CUTTLE_SPIRV_VALIDATOR="${validator_name}")
install(DIRECTORY ${spirv_dir} DESTINATION ${CUTTLE_PRIVATE_DESTINATION})

set(library_dir ${CUTTLE_PRIVATE_DIR}/builtins)
file(MAKE_DIRECTORY ${library_dir})
set(outputs ${library_dir}/libdevice.bc)
configure_file(${CUTTLE_LIBDEVICE} ${outputs} COPYONLY NO_SOURCE_PERMISSIONS)

# Each rounding is as written: division is exact, and nothing is contracted. Vector arithmetic that
# the GPU lacks would only be taken apart again.
set(flags -target spir64 -O2 -c -emit-llvm -Wall -Wextra -Werror -I${PROJECT_SOURCE_DIR}/include
  -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -fwrapv -fno-strict-aliasing
  -fno-vectorize -fno-slp-vectorize)
set(flags.cl -cl-std=CL3.0)
# These define the built-ins that Clang would declare.
set(flags.clcpp -cl-std=CLC++2021 -cl-no-stdinc -include opencl-c-base.h)

file(GLOB sources CONFIGURE_DEPENDS *.cl *.clcpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  cmake_path(GET source EXTENSION language)
  set(output ${library_dir}/${name}.bc)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CUTTLE_CLANG} ${flags} ${flags${language}} -MD -MF ${depfile} ${source} -o ${output}
    DEPENDS ${source} DEPFILE ${depfile} COMMENT "Building built-ins ${name}.bc" VERBATIM)
  list(APPEND outputs ${output})
endforeach()

add_custom_target(cuttle_builtins ALL DEPENDS ${outputs})
install(FILES ${outputs} DESTINATION ${CUTTLE_PRIVATE_DESTINATION}/builtins)

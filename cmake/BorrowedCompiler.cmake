# A sanitizer build instruments only what runs in the application, so it links to the compiler
# process and the built-ins of another build instead of making them again.
add_subdirectory(backend/compiler/protocol)
add_subdirectory(backend/compiler/client)
add_custom_target(cuttle_compiler)
add_custom_target(cuttle_builtins)

file(GLOB borrowed CONFIGURE_DEPENDS ${CUTTLE_COMPILER_FROM}/${CUTTLE_PRIVATE_DESTINATION}/*)
list(FILTER borrowed EXCLUDE REGEX "emulator[^/]*$")
foreach(part IN LISTS borrowed)
  cmake_path(GET part FILENAME name)
  file(CREATE_LINK ${part} ${CUTTLE_PRIVATE_DIR}/${name} SYMBOLIC)
endforeach()

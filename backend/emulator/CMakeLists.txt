add_subdirectory(ptx)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuttle_emulator SHARED ${sources})
set_target_properties(cuttle_emulator PROPERTIES
  OUTPUT_NAME cuttle-emulator LIBRARY_OUTPUT_DIRECTORY ${CUTTLE_PRIVATE_DIR})
target_link_libraries(cuttle_emulator PRIVATE cuttle_ptx cuttle_interface cuda_headers ${CMAKE_DL_LIBS})
# Its threads never end, so it must never be unloaded.
target_link_options(cuttle_emulator PRIVATE
  LINKER:-z,nodelete LINKER:-Bsymbolic LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

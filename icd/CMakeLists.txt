file(GLOB sources CONFIGURE_DEPENDS api/*.cpp core/*.cpp interop/*.cpp)
add_library(cuttle_icd SHARED ${sources})
set_target_properties(cuttle_icd PROPERTIES
  OUTPUT_NAME cuttle
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(cuttle_icd PRIVATE .)
target_link_libraries(cuttle_icd PRIVATE
  cuttle_interface cuttle_trace cuttle_cuda cuttle_compiler_client ${CMAKE_DL_LIBS})
# The loader exports the same names, and the library's threads outlive a dlclose.
target_link_options(cuttle_icd PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,nodelete
  )

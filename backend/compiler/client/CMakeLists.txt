file(GLOB client_sources CONFIGURE_DEPENDS *.cpp)
add_library(cuttle_compiler_client STATIC ${client_sources})
target_link_libraries(cuttle_compiler_client PUBLIC cuttle_interface
  PRIVATE cuttle_compiler_protocol ${CMAKE_DL_LIBS})

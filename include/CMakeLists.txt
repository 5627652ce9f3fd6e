add_library(cuttle_interface INTERFACE)
target_include_directories(cuttle_interface INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(cuttle_interface INTERFACE CUTTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuttle_interface INTERFACE
  opencl_headers Boost::headers Threads::Threads)

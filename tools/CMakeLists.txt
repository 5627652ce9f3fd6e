add_library(cuttle_process STATIC process.cpp)
target_include_directories(cuttle_process INTERFACE ${PROJECT_SOURCE_DIR})

add_executable(cuttle_command
  cache.cpp compile.cpp devices.cpp doctor.cpp main.cpp ptxas.cpp report.cpp run.cpp)
set_target_properties(cuttle_command PROPERTIES OUTPUT_NAME cuttle)
target_link_libraries(cuttle_command PRIVATE cuttle_interface cuttle_cuda cuttle_compiler_client
  cuttle_process CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Optimising the option parser and JSON takes long and gains nothing.
target_compile_options(cuttle_command PRIVATE -O0)

add_executable(cuttle_command main.cpp run.cpp)
set_target_properties(cuttle_command PROPERTIES OUTPUT_NAME cuttle)
target_link_libraries(cuttle_command PRIVATE cuttle_interface CLI11::CLI11 ${CMAKE_DL_LIBS})
# Optimising CLI11 takes long and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

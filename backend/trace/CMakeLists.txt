add_library(cuttle_trace STATIC profile.cpp recorder.cpp timeline.cpp variant.cpp)
target_compile_options(cuttle_trace PRIVATE -O1)
target_link_libraries(cuttle_trace PUBLIC cuttle_interface PRIVATE nlohmann_json::nlohmann_json)

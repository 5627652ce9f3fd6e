add_library(cuttle_tuning STATIC duel.cpp facts.cpp guesses.cpp plans.cpp profiles.cpp record.cpp
  search.cpp settings.cpp tuner.cpp)
target_include_directories(cuttle_tuning PUBLIC ${PROJECT_SOURCE_DIR}/backend)
target_link_libraries(cuttle_tuning PUBLIC cuttle_interface cuttle_compiler_client)

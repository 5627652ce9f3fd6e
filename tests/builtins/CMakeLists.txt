# At configure time, so that the linter finds the table without a build.
find_package(Python3 REQUIRED)
set(language ${PROJECT_SOURCE_DIR}/include/cuttle/language.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS list_overloads.py ${language})
set(table ${CMAKE_CURRENT_BINARY_DIR}/overloads.inc)
if(${language} IS_NEWER_THAN ${table} OR
   ${CMAKE_CURRENT_SOURCE_DIR}/list_overloads.py IS_NEWER_THAN ${table})
  execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/list_overloads.py
    ${CUTTLE_CLANG} ${language} ${table} COMMAND_ERROR_IS_FATAL ANY)
endif()

cuttle_add_test(builtins_test LIBRARIES cuttle_test_support)
target_include_directories(builtins_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

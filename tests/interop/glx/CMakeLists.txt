find_program(CUTTLE_XVFB_RUN xvfb-run)
if(CUTTLE_XVFB_RUN)
  add_executable(glx_sharing sharing.cpp)
  set_target_properties(glx_sharing PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/glx)
  target_include_directories(glx_sharing PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(glx_sharing PRIVATE opencl_loader GL X11)
  # Xvfb draws with Mesa, so only the emulator can share with it.
  add_test(NAME glx_sharing COMMAND cuttle_command run --emulate --
    ${CUTTLE_XVFB_RUN} --auto-servernum $<TARGET_FILE:glx_sharing>)
  set_tests_properties(glx_sharing PROPERTIES TIMEOUT 300
    ENVIRONMENT CUTTLE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
endif()

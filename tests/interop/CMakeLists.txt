cuttle_add_test(interop_test LABELS runtime
  LIBRARIES cuttle_test_support cuttle_interface cuda_headers ${CMAKE_DL_LIBS})
add_test(NAME interop_no_peers_test COMMAND interop_test --gtest_filter=DevicesTest.*)
set_tests_properties(interop_no_peers_test PROPERTIES LABELS runtime TIMEOUT 900
  ENVIRONMENT "CUTTLE_EMULATE=4;CUTTLE_EMULATE_TRAITS=no-peers")
add_test(NAME interop_profile_test
  COMMAND interop_test --gtest_filter=DevicesTest.AReadMovesOnlyWhatItReads)
set_tests_properties(interop_profile_test PROPERTIES LABELS runtime TIMEOUT 900
  ENVIRONMENT "CUTTLE_EMULATE=4;CUTTLE_PROFILE=1" PASS_REGULAR_EXPRESSION "transfer +move +3 ")

# These load Mesa or start MPI, which the sanitizers have findings in.
if(NOT CUTTLE_SANITIZE)
  add_subdirectory(gl)
  add_subdirectory(glx)
  add_subdirectory(mpi)
endif()

cuttle_add_test(interop_test LABELS runtime
  LIBRARIES cuttle_test_support cuttle_interface cuda_headers ${CMAKE_DL_LIBS})

# These load Mesa or start MPI, which the sanitizers have findings in.
if(NOT CUTTLE_SANITIZE)
  add_subdirectory(gl)
  add_subdirectory(glx)
  add_subdirectory(mpi)
endif()

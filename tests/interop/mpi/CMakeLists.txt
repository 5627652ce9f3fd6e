if(TARGET cuttle_example_mpi)
  cuttle_add_test(mpi_test LIBRARIES cuttle_test_support cuttle_process
    DEPENDS cuttle_product cuttle_example_mpi)
endif()

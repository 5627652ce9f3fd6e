cuttle_add_test(ptx_tests LABELS runtime LIBRARIES cuttle_ptx fmt::fmt)

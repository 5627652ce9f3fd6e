cuttle_add_test(api_test LABELS runtime LIBRARIES cuttle_test_support ${CMAKE_DL_LIBS})
# GoogleTest's headers take longer to compile than most of these files.
set_target_properties(api_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

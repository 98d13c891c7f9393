file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(check-tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(check-tests PRIVATE parloop-runtime-core GTest::gtest_main)

# The runtime hides these symbols, so the tests compile the sources themselves.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/runtime/check/*.cpp)
add_executable(check-tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(check-tests PRIVATE GTest::gtest_main)

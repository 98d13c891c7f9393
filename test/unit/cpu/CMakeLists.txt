file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cpu-tests EXCLUDE_FROM_ALL ${sources})
target_compile_options(cpu-tests PRIVATE -O0)
target_link_libraries(cpu-tests PRIVATE parloop-runtime-core GTest::gtest_main)

# Only the IR, whose objects are already built.
add_executable(ir-tests VerifierTest.cpp
               "$<FILTER:$<TARGET_OBJECTS:parloop-core>,INCLUDE,parloop-core\\.dir/(\\./)?ir/>")
target_link_libraries(ir-tests PRIVATE parloop-clang-libraries GTest::gmock GTest::gtest_main)

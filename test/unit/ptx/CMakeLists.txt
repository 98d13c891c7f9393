# Only the PTX part of the compiler, whose objects are already built.
add_executable(ptx-tests PtxTest.cpp
               "$<FILTER:$<TARGET_OBJECTS:parloop-core>,INCLUDE,/(images/(Ptx\\.|Frontend\\.|ptx/)|llvm/Machine\\.)>")
target_link_libraries(ptx-tests PRIVATE parloop-clang-libraries GTest::gmock GTest::gtest_main)

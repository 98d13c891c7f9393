# Only the PTX part of the compiler, whose objects are already built.
add_executable(ptx-tests CompressionTest.cpp PtxTest.cpp
               "$<FILTER:$<TARGET_OBJECTS:parloop-core>,INCLUDE,/(images/(Compress\\.|Ptx\\.|Frontend\\.|ptx/)|llvm/(LongFunctions|Machine)\\.)>")
target_link_libraries(ptx-tests PRIVATE parloop-clang-libraries GTest::gmock GTest::gtest_main)

add_library(mock-cuda SHARED MockCuda.cpp)
set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)

file(GLOB sources CONFIGURE_DEPENDS *Test.cpp)
add_executable(runtime-tests ${sources} FakeDevice.cpp TestLoop.cpp)
# Optimising GoogleTest's macros takes far longer than running them.
target_compile_options(runtime-tests PRIVATE -O0)
target_compile_definitions(runtime-tests PRIVATE MOCK_CUDA="$<TARGET_FILE:mock-cuda>")
target_link_libraries(runtime-tests PRIVATE parloop-runtime parloop-runtime-core GTest::gtest_main)
add_dependencies(runtime-tests mock-cuda)

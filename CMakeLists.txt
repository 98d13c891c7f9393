cmake_minimum_required(VERSION 3.25)

# The one major version of Clang that the plugin loads into.
set(PARLOOP_LLVM_MAJOR 22)
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Subproject.cmake)
endif()
include(cmake/DefaultCompiler.cmake)

project(parloop VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Runs C and C++ loops marked [[parallel]] on a GPU or on all cores")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A failed assertion is better than a wrong kernel, so release builds keep them.
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g")
add_compile_options(-Wall -Wextra)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

include(cmake/Clang.cmake)

add_subdirectory(runtime)
add_subdirectory(compiler)
include(cmake/Package.cmake)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(test EXCLUDE_FROM_ALL)
endif()

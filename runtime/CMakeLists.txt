find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 QUIET)
parloop_need(nlohmann_json_FOUND "nlohmann-json" nlohmann-json3-dev)
find_path(PARLOOP_OPENCL_INCLUDEDIR CL/cl.h)
parloop_need(PARLOOP_OPENCL_INCLUDEDIR "the OpenCL headers" opencl-headers)

# Everything but the entry points, for the library, the command and the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     support/*.cpp check/*.cpp profile/*.cpp device/*.cpp drivers/*.cpp memory/*.cpp execute/*.cpp
     dispatch/*.cpp)
include(execute/library/kernels/Programs.cmake)
set_source_files_properties(execute/library/GpuLibrary.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
add_library(parloop-runtime-core STATIC ${sources})
target_include_directories(parloop-runtime-core SYSTEM PRIVATE ${PARLOOP_OPENCL_INCLUDEDIR})
target_link_libraries(parloop-runtime-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE nlohmann_json::nlohmann_json)

# With a private C++ library and unwinder, it suits programs in C or on libc++, and never calls a
# program's own operator new. It is never unloaded, since its threads and exit handlers remain.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS entry/*.cpp)
add_library(parloop-runtime SHARED ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/entry/Exports.map)
set_target_properties(parloop-runtime PROPERTIES OUTPUT_NAME parloop LINK_DEPENDS ${exports})
target_link_libraries(parloop-runtime PRIVATE parloop-runtime-core)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  find_library(PARLOOP_SLEEF sleef)
  parloop_need(PARLOOP_SLEEF "SLEEF" libsleef-dev)
  target_link_libraries(parloop-runtime PRIVATE ${PARLOOP_SLEEF})
  # Every width must round alike, whether or not its target could fuse.
  set_source_files_properties(entry/Maths.cpp entry/VectorMaths.cpp PROPERTIES
                              COMPILE_OPTIONS -ffp-contract=off)
  set(widths 256 512)
  set(features avx2 avx512f)
  foreach(bits feature IN ZIP_LISTS widths features)
    add_library(parloop-maths-${bits} OBJECT entry/VectorMaths.cpp)
    target_compile_definitions(parloop-maths-${bits} PRIVATE PARLOOP_VECTOR_BITS=${bits})
    target_compile_options(parloop-maths-${bits} PRIVATE -m${feature})
    target_sources(parloop-runtime PRIVATE $<TARGET_OBJECTS:parloop-maths-${bits}>)
  endforeach()
endif()
target_link_options(parloop-runtime PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:-z,defs
                    LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

add_executable(parloop tool/Advice.cpp tool/Main.cpp tool/Report.cpp tool/Summary.cpp)
target_compile_definitions(parloop PRIVATE PARLOOP_VERSION="${PROJECT_VERSION}")
target_link_libraries(parloop PRIVATE parloop-runtime-core nlohmann_json::nlohmann_json)

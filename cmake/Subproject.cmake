# For FetchContent and add_subdirectory. To be included before project().

include(${CMAKE_CURRENT_LIST_DIR}/CheckCompiler.cmake)
parloop_check_compilers(problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()

# The plugin runs inside Clang and the runtime inside any program, so the outer project's standard
# library, sanitizers and floating-point options must not reach them. Nor is a slow compiler wanted.
foreach(flags CXX_FLAGS EXE_LINKER_FLAGS SHARED_LINKER_FLAGS MODULE_LINKER_FLAGS)
  set(CMAKE_${flags} "")
endforeach()
foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
  set_directory_properties(PROPERTIES ${property} "")
endforeach()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)
add_compile_options(-O2)

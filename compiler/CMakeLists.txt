# Clang's registries and analysis keys must be the host's, not hidden copies of our own.
set(CMAKE_CXX_VISIBILITY_PRESET default)
add_compile_options(-fno-exceptions -fno-semantic-interposition)

configure_file(Config.h.in ${PROJECT_BINARY_DIR}/generated/compiler/Config.h @ONLY)
add_library(parloop-config INTERFACE)
target_include_directories(parloop-config INTERFACE ${PROJECT_BINARY_DIR}/generated)

# Each FILE of OpenCL C becomes FILE.inc, a string literal.
file(GLOB_RECURSE preludes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cl)
list(APPEND preludes include/parloop/abi/NextShadow.inc)
foreach(prelude IN LISTS preludes)
  file(READ ${PROJECT_SOURCE_DIR}/${prelude} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${prelude}.inc CONTENT "R\"cl(@text@)cl\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${prelude})
endforeach()

# The half that knows nothing of the user's AST.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ir/*.cpp analysis/*.cpp transforms/*.cpp plan/*.cpp llvm/*.cpp gpu/*.cpp cpu/*.cpp)
add_library(parloop-core OBJECT ${core_sources})
target_link_libraries(parloop-core PUBLIC parloop-clang-headers parloop-config)
target_precompile_headers(parloop-core PRIVATE ${PROJECT_SOURCE_DIR}/cmake/PrecompiledLLVM.h)

# Clang's and LLVM's symbols stay undefined: the compiler that loads the plugin has them.
file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS frontend/*.cpp coherence/*.cpp plugin/*.cpp)
add_library(parloop-plugin MODULE ${plugin_sources})
target_link_libraries(parloop-plugin PRIVATE parloop-core)
target_precompile_headers(parloop-plugin PRIVATE ${PROJECT_SOURCE_DIR}/cmake/PrecompiledClang.h)
# Every compilation pays for the symbols that are looked up when the plugin loads.
target_link_options(parloop-plugin PRIVATE LINKER:-Bsymbolic-functions LINKER:-O1)

add_subdirectory(driver)
add_subdirectory(link)

# Finds the Clang that the plugin is built for. It asks llvm-config, because Debian's ClangConfig.cmake
# fails unless every optional package of LLVM is installed.
#
#   parloop-clang-headers    for code that runs inside Clang
#   parloop-clang-libraries  for programs that bring Clang along
#   PARLOOP_CLANG, PARLOOP_CLANGXX, PARLOOP_LLVM_VERSION, PARLOOP_LLVM_BINDIR, PARLOOP_LLVM_LIBDIR,
#   PARLOOP_LIBCLC

function(parloop_need found what package)
  if(NOT ${found})
    message(FATAL_ERROR "parloop needs ${what}. On Debian, install ${package}.")
  endif()
endfunction()

set(major ${PARLOOP_LLVM_MAJOR})
find_program(PARLOOP_LLVM_CONFIG NAMES llvm-config-${major} llvm-config)
parloop_need(PARLOOP_LLVM_CONFIG "LLVM ${major}" llvm-${major}-dev)
foreach(query version bindir libdir includedir has-rtti)
  string(TOUPPER ${query} name)
  string(REPLACE "-" "_" name ${name})
  execute_process(COMMAND ${PARLOOP_LLVM_CONFIG} --${query} OUTPUT_VARIABLE PARLOOP_LLVM_${name}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT PARLOOP_LLVM_VERSION MATCHES "^${major}\\.")
  set(other ${PARLOOP_LLVM_CONFIG})
  unset(PARLOOP_LLVM_CONFIG CACHE)
  message(FATAL_ERROR "parloop needs LLVM and Clang ${major}, but ${other} is version "
                      "${PARLOOP_LLVM_VERSION}. On Debian, install llvm-${major}-dev; elsewhere, "
                      "pass -DPARLOOP_LLVM_CONFIG=PATH.")
endif()

find_program(PARLOOP_CLANG clang PATHS ${PARLOOP_LLVM_BINDIR} NO_DEFAULT_PATH)
find_program(PARLOOP_CLANGXX clang++ PATHS ${PARLOOP_LLVM_BINDIR} NO_DEFAULT_PATH)
parloop_need(PARLOOP_CLANGXX "Clang ${major}" clang-${major})
find_path(PARLOOP_CLANG_INCLUDEDIR clang/AST/AST.h PATHS ${PARLOOP_LLVM_INCLUDEDIR} NO_DEFAULT_PATH)
parloop_need(PARLOOP_CLANG_INCLUDEDIR "Clang's headers" libclang-${major}-dev)
find_library(PARLOOP_CLANG_LIBRARY clang-cpp PATHS ${PARLOOP_LLVM_LIBDIR} NO_DEFAULT_PATH)
parloop_need(PARLOOP_CLANG_LIBRARY "libclang-cpp" libclang-cpp${major}-dev)
find_library(PARLOOP_LLVM_LIBRARY LLVM PATHS ${PARLOOP_LLVM_LIBDIR} NO_DEFAULT_PATH)
parloop_need(PARLOOP_LLVM_LIBRARY "libLLVM" llvm-${major}-dev)
find_file(PARLOOP_LIBCLC nvptx64--.bc HINTS ${PARLOOP_LLVM_LIBDIR}/.. PATHS /usr /usr/local
          PATH_SUFFIXES lib/clc lib64/clc share/clc)
parloop_need(PARLOOP_LIBCLC "libclc" libclc-${major})

# LLVM's include folder may also hold libc++'s cxxabi.h, which would hide the system's; so link to
# the parts that we want.
set(headers ${PROJECT_BINARY_DIR}/llvm-include)
file(MAKE_DIRECTORY ${headers})
foreach(part clang clang-c llvm llvm-c)
  file(CREATE_LINK ${PARLOOP_LLVM_INCLUDEDIR}/${part} ${headers}/${part} SYMBOLIC)
endforeach()

add_library(parloop-clang-headers INTERFACE)
target_include_directories(parloop-clang-headers SYSTEM INTERFACE ${headers})
target_compile_options(parloop-clang-headers INTERFACE
                       $<$<NOT:$<BOOL:${PARLOOP_LLVM_HAS_RTTI}>>:-fno-rtti>)

add_library(parloop-clang-libraries INTERFACE)
target_link_libraries(parloop-clang-libraries INTERFACE
                      parloop-clang-headers ${PARLOOP_CLANG_LIBRARY} ${PARLOOP_LLVM_LIBRARY})

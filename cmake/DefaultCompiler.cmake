# Builds with the Clang that the plugin needs anyway, unless the user names a compiler: it gets
# through Clang's own headers much faster than GCC does. To be included before project().

function(parloop_default_compiler language variable name)
  if(NOT DEFINED CMAKE_${language}_COMPILER AND NOT DEFINED ENV{${variable}})
    find_program(path ${name}-${PARLOOP_LLVM_MAJOR} NO_CACHE)
    if(path)
      set(CMAKE_${language}_COMPILER ${path} PARENT_SCOPE)
    endif()
  endif()
endfunction()

if(NOT DEFINED CMAKE_TOOLCHAIN_FILE)
  parloop_default_compiler(C CC clang)
  parloop_default_compiler(CXX CXX clang++)
endif()

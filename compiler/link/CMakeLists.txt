# `-B lib/parloop` makes Clang or GCC find the wrapper under the name of the linker that it wants.
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/parloop)
add_executable(parloop-ld Inputs.cpp Main.cpp Module.cpp Recompile.cpp Resolve.cpp)
target_link_libraries(parloop-ld PRIVATE parloop-clang-headers parloop-config ${PARLOOP_LLVM_LIBRARY})
set_target_properties(parloop-ld PROPERTIES OUTPUT_NAME ld RUNTIME_OUTPUT_DIRECTORY ${folder}
                                            INSTALL_RPATH_USE_LINK_PATH ON)
file(MAKE_DIRECTORY ${folder})
foreach(flavour bfd gold lld lld-${PARLOOP_LLVM_MAJOR} mold)
  file(CREATE_LINK ld ${folder}/ld.${flavour} SYMBOLIC)
  if(PROJECT_IS_TOP_LEVEL)
    install(FILES ${folder}/ld.${flavour} DESTINATION lib/parloop)
  endif()
endforeach()

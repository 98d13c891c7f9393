# The target that users link, parloop::parloop; the installation; and the Debian package.
#
# The commands look for lib and include beside their own folder, so a prefix can be moved.

add_library(parloop-interface INTERFACE)
add_library(parloop::parloop ALIAS parloop-interface)
# Ninja compiles a user's files without waiting for libraries, but it does wait for a custom target.
add_custom_target(parloop-plugin-built DEPENDS $<TARGET_FILE:parloop-plugin> $<TARGET_FILE:parloop-ld>)
add_dependencies(parloop-interface parloop-plugin-built)
target_link_libraries(parloop-interface INTERFACE parloop-runtime)
target_include_directories(parloop-interface INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set(plugin "$<BUILD_INTERFACE:$<TARGET_FILE:parloop-plugin>>"
           "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/libparloop-plugin.so>")
string(JOIN "" plugin ${plugin})
foreach(language C CXX)
  set(version "$<${language}_COMPILER_VERSION>")
  math(EXPR next "${PARLOOP_LLVM_MAJOR} + 1")
  string(CONCAT loads "$<AND:$<COMPILE_LANG_AND_ID:${language},Clang>,"
         "$<VERSION_GREATER_EQUAL:${version},${PARLOOP_LLVM_MAJOR}>,$<VERSION_LESS:${version},${next}>>")
  target_compile_options(parloop-interface INTERFACE "$<${loads}:-fplugin=${plugin}>")
  target_compile_definitions(parloop-interface INTERFACE "$<${loads}:__PARLOOP__>")
endforeach()
target_link_options(parloop-interface INTERFACE "$<BUILD_INTERFACE:-B$<TARGET_FILE_DIR:parloop-ld>>"
                    "$<INSTALL_INTERFACE:-B$<INSTALL_PREFIX>/lib/parloop>")
set_target_properties(parloop-interface PROPERTIES EXPORT_NAME parloop)
set_target_properties(parloop-runtime PROPERTIES EXPORT_NAME runtime)

# An outer project's programs need the runtime, and nothing else.
install(TARGETS parloop-runtime parloop-interface EXPORT parloop-targets LIBRARY DESTINATION lib)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(TARGETS parloop-plugin parloop parloop-cc parloop-c++ RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS parloop-ld RUNTIME DESTINATION lib/parloop)
install(DIRECTORY include/parloop DESTINATION include)
install(DIRECTORY docs DESTINATION share/doc/parloop)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/parloop)

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/generated)
write_basic_package_version_file(${generated}/parloopConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/parloopConfig.cmake.in ${generated}/parloopConfig.cmake @ONLY)
configure_file(cmake/parloop.pc.in ${generated}/parloop.pc @ONLY)
install(EXPORT parloop-targets NAMESPACE parloop:: FILE parloopTargets.cmake DESTINATION lib/cmake/parloop)
install(FILES ${generated}/parloopConfig.cmake ${generated}/parloopConfigVersion.cmake
              cmake/CheckCompiler.cmake DESTINATION lib/cmake/parloop)
install(FILES ${generated}/parloop.pc DESTINATION lib/pkgconfig)

# The plugin uses Clang's C++ interface, which is stable only within one minor version.
string(REGEX MATCH "^[0-9]+\\.([0-9]+)" llvm_series ${PARLOOP_LLVM_VERSION})
math(EXPR next_minor "${CMAKE_MATCH_1} + 1")
set(clang clang-${PARLOOP_LLVM_MAJOR})
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The parloop developers")
set(CPACK_PACKAGE_DESCRIPTION "A Clang plugin that turns marked loops into CUDA, OpenCL and multi-core\ncode, and the runtime that launches them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(CONCAT CPACK_DEBIAN_PACKAGE_DEPENDS "${clang} (>= 1:${llvm_series}), "
       "${clang} (<< 1:${PARLOOP_LLVM_MAJOR}.${next_minor}), libclc-${PARLOOP_LLVM_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1, pocl-opencl-icd | opencl-icd")
include(CPack)

# The drivers start before every compilation. They are linked so that there is next to nothing to
# load or relocate: libLLVM alone would double the time that a small file takes.
add_library(parloop-driver STATIC CommandLine.cpp ../plugin/Options.cpp)
target_link_libraries(parloop-driver PUBLIC parloop-clang-headers parloop-config)
foreach(library clangOptions LLVMOption LLVMSupport LLVMDemangle)
  target_link_libraries(parloop-driver PUBLIC ${PARLOOP_LLVM_LIBDIR}/lib${library}.a)
endforeach()
target_link_options(parloop-driver INTERFACE -no-pie -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections LINKER:--as-needed)

add_executable(parloop-cc Main.cpp)
add_executable(parloop-c++ Main.cpp)
target_compile_definitions(parloop-cc PRIVATE PARLOOP_DRIVER_CXX=false)
target_compile_definitions(parloop-c++ PRIVATE PARLOOP_DRIVER_CXX=true)
target_link_libraries(parloop-cc PRIVATE parloop-driver)
target_link_libraries(parloop-c++ PRIVATE parloop-driver)

# The drivers look for everything beside their own folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/parloop ${PROJECT_BINARY_DIR}/include/parloop SYMBOLIC)

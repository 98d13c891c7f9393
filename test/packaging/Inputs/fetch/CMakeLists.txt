cmake_minimum_required(VERSION 3.25)
project(fetching CXX)

# Options that parloop's own code must not inherit.
add_compile_options(-Werror -fno-exceptions -ffast-math)

include(FetchContent)
FetchContent_Declare(parloop GIT_REPOSITORY ${URL} GIT_TAG snapshot)
FetchContent_MakeAvailable(parloop)

add_executable(hello ${SOURCE})
target_link_libraries(hello PRIVATE parloop::parloop)

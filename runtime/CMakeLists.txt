file(GLOB sources CONFIGURE_DEPENDS check/*.cpp)
add_library(parloop-check OBJECT ${sources})

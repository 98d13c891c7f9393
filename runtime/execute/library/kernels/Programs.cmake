# Writes Programs.inc, the rows of the table in GpuLibrary.cpp: each of the library's programs as
# OpenCL C, and as the PTX that Clang makes of it.

# The file, and the values of T, SUM, ITEMS and RESIDENT, the groups that a compute unit must hold.
set(programs
    Scan,uchar,uchar,43,4 Scan,ushort,ushort,43,4 Scan,uint,uint,43,4 Scan,ulong,ulong,21,4
    Scan,float,float,43,4 Scan,double,double,21,4
    Compact,uchar,uint,64,6 Compact,ushort,uint,64,6 Compact,uint,uint,64,6 Compact,ulong,uint,64,6
    Sort,uchar,uint,24,3 Sort,ushort,uint,24,3 Sort,uint,uint,24,3 Sort,ulong,uint,18,3)

set(here ${CMAKE_CURRENT_LIST_DIR})
set(output ${PROJECT_BINARY_DIR}/generated/runtime/Programs.inc)
file(GLOB inputs ${here}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
set(is_stale FALSE)
foreach(input IN LISTS inputs)
  if(${input} IS_NEWER_THAN ${output})
    set(is_stale TRUE)
  endif()
endforeach()
if(NOT is_stale)
  return()
endif()

file(READ ${here}/Common.cl common)
set(rows "")
foreach(program IN LISTS programs)
  string(REPLACE "," ";" words ${program})
  list(POP_FRONT words name type sum items resident)
  file(READ ${here}/${name}.cl own)
  string(CONCAT source "#define T ${type}\n#define SUM ${sum}\n#define ITEMS ${items}\n"
         "#define RESIDENT ${resident}\n" "${common}" "${own}")
  file(WRITE ${output}.cu "${source}")
  execute_process(COMMAND ${PARLOOP_CLANG} -x cuda --cuda-device-only --cuda-gpu-arch=sm_70
                          -nocudainc -nocudalib --cuda-path=${here} --cuda-feature=+ptx70 -w -O3
                          -ffp-contract=off -fno-verbose-asm -S ${output}.cu -o -
                  OUTPUT_VARIABLE ptx COMMAND_ERROR_IS_FATAL ANY)
  string(APPEND rows "{\"${name}\", \"${type}\", ${items}, R\"cl(${source})cl\", R\"ptx(${ptx})ptx\"},\n")
endforeach()
file(REMOVE ${output}.cu)
file(WRITE ${output} "${rows}")

# hone::compiled, and the static libraries that it is made of. hone's own programs link those, so
# that they build only the parts that they use.

function(hone_add_part target source)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/${source})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PUBLIC hone::hone ${ARGN})
  target_compile_definitions(${target} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:HONE_COMPILED>)
  # Whatever the flags of an enclosing project.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math>)
  hone_optimise(${target})
  hone_set_flags(${target})
endfunction()

# A back end as NAME-real, NAME-complex and NAME-network. Further arguments are libraries that their
# users need.
function(hone_compile_backend name header backend extension)
  hone_add_part(${name}-real solvers.${extension} ${ARGN})
  hone_add_part(${name}-complex solvers.${extension} ${ARGN})
  hone_add_part(${name}-network network.${extension} ${ARGN})
  target_compile_definitions(${name}-real PRIVATE HONE_SCALAR=double)
  target_compile_definitions(${name}-complex PRIVATE HONE_SCALAR=std::complex<double>)
  target_link_libraries(${name}-network INTERFACE hone-checkpoints)
  foreach(part real complex network)
    target_compile_definitions(${name}-${part}
      PRIVATE HONE_BACKEND=${backend} "HONE_BACKEND_HEADER=\"${header}\"" INTERFACE HONE_COMPILED)
    target_link_libraries(${name}-${part} INTERFACE hone-cpu)
  endforeach()
  # clang-tidy reads each listed command, and the complex scalars reach every line of the solvers.
  set_target_properties(${name}-real PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Leaves out of a back end the solvers for every scalar but those named, as in HONE_TEST_SCALARS.
function(hone_keep_scalars name)
  foreach(width double float)
    string(TOUPPER HONE_OMIT_${width} macro)
    if(NOT ${width} IN_LIST ARGN)
      target_compile_definitions(${name}-real PRIVATE ${macro})
    endif()
    if(NOT complex-${width} IN_LIST ARGN)
      target_compile_definitions(${name}-complex PRIVATE ${macro})
    endif()
  endforeach()
endfunction()

hone_add_part(hone-cpu cpu.cpp)
hone_add_part(hone-checkpoints checkpoints.cpp)
hone_compile_backend(hone-cpu hone/cpu/cpu.hpp hone::Cpu cpp)
set_property(TARGET hone-cpu-real hone-cpu-complex hone-cpu-network
  APPEND PROPERTY COMPILE_DEFINITIONS HONE_ON_CPU)
target_link_libraries(hone-cpu-complex INTERFACE hone-cpu-real)
hone_add_part(hone-c c_interface.cpp)
target_link_libraries(hone-c PUBLIC hone-cpu-complex)

# Shared, so that its inline functions cannot be replaced by copies that a user's file compiled with
# -ffast-math, and so that C and Fortran programs need not name the C++ runtime. Its name has the
# whole version, since structures may grow from one release to the next.
add_library(hone-compiled SHARED)
add_library(hone::compiled ALIAS hone-compiled)
foreach(part c checkpoints cpu cpu-real cpu-complex cpu-network)
  target_sources(hone-compiled PRIVATE $<TARGET_OBJECTS:hone-${part}>)
endforeach()
set_target_properties(hone-compiled PROPERTIES
  OUTPUT_NAME hone EXPORT_NAME compiled LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${HONE_BUILD_COMPILED}>>)
target_link_libraries(hone-compiled
  PRIVATE $<BUILD_INTERFACE:hone::hone> INTERFACE $<BUILD_INTERFACE:hone::headers>)
target_compile_definitions(hone-compiled INTERFACE $<$<COMPILE_LANGUAGE:CXX>:HONE_COMPILED>)
# With -Ofast or its like, linking would add code that turns on flush-to-zero.
set(hone_exact_link_options -O2 -fno-fast-math -fno-unsafe-math-optimizations)
target_link_options(hone-compiled PRIVATE
  ${hone_exact_link_options} $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)
hone_set_flags(hone-compiled)

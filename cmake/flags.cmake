# How hone's own targets are compiled. None of this reaches a user's code.

option(HONE_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(HONE_MODEL_INSTRUCTIONS "For tests: loops in place of the instructions beyond AVX2" OFF)
set(HONE_SANITIZERS "" CACHE STRING "A value for -fsanitize, such as address,undefined")

set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(HONE_CCACHE ccache)
  if(HONE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Without this sloppiness it would pass over every file that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${HONE_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${HONE_CCACHE})
  endif()
endif()

# A sanitizer checks only the code that runs.
if(HONE_SANITIZERS AND EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512f LIMIT_COUNT 1)
  if(NOT has_avx512)
    add_compile_definitions(HONE_OMIT_AVX512)
  endif()
endif()

function(hone_set_flags target)
  # The tests' references and doctest are not what is under test.
  set(under_test ON)
  if(target MATCHES "^test-(support|main)$")
    set(under_test OFF)
  endif()
  set(strict $<BOOL:${HONE_WARNINGS_AS_ERRORS}>)
  # A functor that calls a host function would otherwise only warn, and become an empty kernel.
  # Eigen's own device code does not pass that check, and is not needed.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;$<${strict}:-Werror>>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-DEIGEN_NO_CUDA;-Werror=cross-execution-space-call;-Xptxas=-warn-spills>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,${strict}>:-Werror=all-warnings>")
  if(HONE_MODEL_INSTRUCTIONS AND under_test)
    # Without AVX-512, GCC warns that 64-byte vectors are passed in another way.
    target_compile_options(${target} PRIVATE
      -include ${PROJECT_SOURCE_DIR}/tests/modelled_instructions.hpp -Wno-psabi)
  endif()
  if(HONE_SANITIZERS AND under_test)
    target_compile_options(${target} PRIVATE -fsanitize=${HONE_SANITIZERS} -fno-sanitize-recover=all)
    # With the same checks, this takes a fifth off the compile time.
    target_compile_options(${target} PRIVATE
      "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -fast-isel>")
    target_link_options(${target} PRIVATE -fsanitize=${HONE_SANITIZERS})
  endif()
endfunction()

# -O2 is what most users build with, so it is what is tested and timed. Host code in .cu files only
# queues work, and unoptimised it compiles much sooner.
function(hone_optimise target)
  set(level -O2)
  if(HONE_SANITIZERS)
    set(level -O1)
  endif()
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${level}>)
endfunction()

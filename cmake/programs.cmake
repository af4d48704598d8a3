# How hone's own tests, examples and benchmarks are compiled. None of this reaches a user's code.

option(HONE_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(HONE_BUILD_CUDA "Build the CUDA parts of the tests and of hone-solve" ${CUDAToolkit_FOUND})
option(HONE_BUILD_MPI "Build the MPI parts of the tests and of the programs" ${MPI_CXX_FOUND})
set(HONE_SANITIZERS "" CACHE STRING "A value for -fsanitize, such as address,undefined")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CMAKE_UNITY_BUILD)
  # GCC takes every file of a unity build for a header.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

if(HONE_BUILD_CUDA)
  if(NOT CUDAToolkit_FOUND)
    message(FATAL_ERROR "HONE_BUILD_CUDA needs the CUDA Toolkit 12.4 or later")
  endif()
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # One front-end pass serves both, and its PTX serves later cards. CMake has no words for that.
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    add_compile_options(
      "$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]>")
  endif()
  enable_language(CUDA)
endif()

if(HONE_BUILD_MPI AND NOT TARGET hone::mpi)
  message(FATAL_ERROR "HONE_BUILD_MPI needs MPI and ScaLAPACK")
endif()

function(hone_configure_program target)
  set(strict $<BOOL:${HONE_WARNINGS_AS_ERRORS}>)
  target_link_libraries(${target} PRIVATE hone::hone)
  # A functor that calls a host function would otherwise only warn, and become an empty kernel.
  # Eigen's own device code does not pass that check, and is not needed.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;$<${strict}:-Werror>>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-DEIGEN_NO_CUDA;-Werror=cross-execution-space-call>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,${strict}>:-Werror=all-warnings>")
  if(HONE_SANITIZERS)
    target_compile_options(${target} PRIVATE
      -O1 -g1 -fsanitize=${HONE_SANITIZERS} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${HONE_SANITIZERS})
  elseif(NOT CMAKE_BUILD_TYPE)
    # What most users build with, so it is what is tested and timed.
    # Host code in .cu files only queues work, and unoptimised it compiles much sooner.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O2>)
  endif()
endfunction()

# Compiles a back end's code once for all programs: the solvers as NAME-double, NAME-float,
# NAME-complex-double and NAME-complex-float, and NAME-network. Each is built only if it is linked.
# Further arguments are libraries.
function(hone_compile_backend name header backend extension)
  foreach(part double float complex-double complex-float network)
    set(target ${name}-${part})
    set(source solvers)
    if(part STREQUAL network)
      set(source network)
    endif()
    string(REGEX REPLACE "complex-(.*)" "std::complex<\\1>" scalar ${part})
    add_library(${target} STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cmake/${source}.${extension})
    hone_configure_program(${target})
    target_link_libraries(${target} PUBLIC ${ARGN})
    target_compile_definitions(${target} INTERFACE HONE_COMPILED
      PRIVATE HONE_SCALAR=${scalar} HONE_BACKEND=${backend} "HONE_BACKEND_HEADER=\"${header}\"")
    # clang-tidy reads each listed command, and one complex scalar reaches every line of the solvers.
    if(NOT part MATCHES "complex-double|network")
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
endfunction()

hone_compile_backend(cpu hone/cpu/cpu.hpp hone::Cpu cpp)
if(HONE_BUILD_CUDA)
  hone_compile_backend(gpu hone/cuda.cuh hone::Cuda cu hone::cuda)
endif()
if(HONE_BUILD_MPI)
  add_library(mpi-solvers STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cmake/mpi_solvers.cpp)
  hone_configure_program(mpi-solvers)
  target_link_libraries(mpi-solvers PUBLIC hone::mpi)
  target_compile_definitions(mpi-solvers INTERFACE HONE_COMPILED)
endif()

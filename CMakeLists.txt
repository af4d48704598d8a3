cmake_minimum_required(VERSION 3.21)
project(hone VERSION 0.1.0 DESCRIPTION "Mixed-precision dense solvers" LANGUAGES CXX)

option(HONE_USE_OPENMP "Use threads, if the compiler has OpenMP" ON)
option(HONE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HONE_BUILD_EXAMPLES "Build hone-solve and the examples" ${PROJECT_IS_TOP_LEVEL})
option(HONE_BUILD_BENCHMARKS "Build the benchmarks, which need LAPACK" OFF)

include(cmake/dependencies.cmake)

add_library(hone INTERFACE)
add_library(hone::hone ALIAS hone)
target_compile_features(hone INTERFACE cxx_std_20)
target_include_directories(hone INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

hone_require_eigen()
target_link_libraries(hone INTERFACE Eigen3::Eigen)

if(HONE_USE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(hone INTERFACE OpenMP::OpenMP_CXX)
  else()
    message(STATUS "hone: no OpenMP, so everything runs on one thread")
  endif()
endif()

# Only the files that include <hone/cuda.cuh> need nvcc, so this does not enable the language.
find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  add_library(hone_cuda INTERFACE)
  add_library(hone::cuda ALIAS hone_cuda)
  target_link_libraries(hone_cuda INTERFACE
    hone CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})
  # CMake before 3.25.2 cannot ask nvcc for C++20. Without OpenMP, a .cu file would compile a serial
  # copy of the CPU back end, which the linker might then give to every file.
  target_compile_options(hone_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${OpenMP_CXX_FOUND}>>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
endif()

hone_find_scalapack()
if(HONE_SCALAPACK_LIBRARY AND MPI_CXX_FOUND)
  add_library(hone_mpi INTERFACE)
  add_library(hone::mpi ALIAS hone_mpi)
  target_link_libraries(hone_mpi INTERFACE hone ${HONE_SCALAPACK_LIBRARY} MPI::MPI_CXX)
endif()

if(HONE_BUILD_TESTS OR HONE_BUILD_EXAMPLES OR HONE_BUILD_BENCHMARKS)
  include(cmake/programs.cmake)
endif()
if(HONE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(HONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HONE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(HONE_BUILD_CUDA AND HONE_BUILD_TESTS)
  add_subdirectory(bench/gpu)
endif()

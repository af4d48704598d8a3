# Programs written against release 0.1. Every later release must build and run them as they are, so
# nothing in this folder is ever edited. A later release's interface gets a folder of its own.
cmake_minimum_required(VERSION 3.21)
project(released C CXX Fortran)

find_package(hone 0.1 REQUIRED COMPONENTS compiled fortran mpi cuda)
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_ARCHITECTURES 80-virtual)
enable_language(CUDA)
enable_testing()

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_program(solvers solvers.cpp hone::compiled)
add_program(network network.cpp hone::compiled)
add_program(formats formats.cpp hone::hone)
add_program(c main.c hone::compiled m)
add_program(fortran main.f90 hone::fortran)
add_program(distributed distributed.cpp hone::mpi)
add_program(gpu gpu.cu hone::cuda)
target_compile_definitions(gpu PRIVATE EIGEN_NO_CUDA)

find_program(HONE_SOLVE hone-solve REQUIRED)
find_program(HONE_TRAIN hone-train REQUIRED)
add_test(NAME flags COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/flags.sh ${HONE_SOLVE} ${HONE_TRAIN})

# The targets that are made of headers and of what the user's machine has. The source tree and the
# installed package both run this file, so an installation does not depend on where it was built.

# Sets `target`. In someone else's project it is imported, so that they can export what links it.
function(hone_add_interface name)
  if(CMAKE_FIND_PACKAGE_NAME STREQUAL "hone")
    add_library(hone::${name} INTERFACE IMPORTED)
    set(target hone::${name} PARENT_SCOPE)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    add_library(hone::${name} INTERFACE IMPORTED GLOBAL)
    set(target hone::${name} PARENT_SCOPE)
  else()
    add_library(hone-${name} INTERFACE)
    add_library(hone::${name} ALIAS hone-${name})
    set(target hone-${name} PARENT_SCOPE)
  endif()
endfunction()

# hone::hone. hone::headers is its part that hone::compiled shares.
function(hone_add_core include_folder)
  hone_add_interface(headers)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE ${include_folder})
  target_link_libraries(${target} INTERFACE Eigen3::Eigen)
  # For <hone/nn.hpp> alone.
  if(TARGET nlohmann_json::nlohmann_json)
    target_link_libraries(${target} INTERFACE nlohmann_json::nlohmann_json)
  endif()

  hone_add_interface(hone)
  target_link_libraries(${target} INTERFACE hone::headers)
  if(HONE_USE_OPENMP)
    find_package(OpenMP COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      target_link_libraries(${target} INTERFACE OpenMP::OpenMP_CXX)
    else()
      message(STATUS "hone: no OpenMP, so everything runs on one thread")
    endif()
  endif()
endfunction()

# Only the files that include <hone/cuda.cuh> need nvcc, so this does not enable the language.
macro(hone_add_cuda)
  find_package(CUDAToolkit 12.4 QUIET)
  if(CUDAToolkit_FOUND)
    hone_add_cuda_interface()
  endif()
endmacro()

function(hone_add_cuda_interface)
  hone_add_interface(cuda)
  target_link_libraries(${target} INTERFACE
    hone::hone CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})
  # CMake before 3.25.2 cannot ask nvcc for C++20.
  target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  # Otherwise a .cu file would compile a serial copy of the CPU back end, which the linker might
  # then give to every file.
  if(HONE_USE_OPENMP AND OpenMP_CXX_FLAGS)
    target_compile_options(${target} INTERFACE
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
  endif()
endfunction()

# MPI and ScaLAPACK are never fetched: they must be the ones that the rest of the program uses.
function(hone_add_mpi)
  find_library(HONE_SCALAPACK_LIBRARY NAMES scalapack scalapack-openmpi scalapack-mpich
    DOC "ScaLAPACK with 32-bit integers, and whatever it needs")
  if(HONE_SCALAPACK_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  if(HONE_SCALAPACK_LIBRARY AND MPI_CXX_FOUND)
    hone_add_interface(mpi)
    target_link_libraries(${target} INTERFACE hone::hone ${HONE_SCALAPACK_LIBRARY} MPI::MPI_CXX)
  endif()
endfunction()

# A module file suits only the compiler that wrote it, so the user's project compiles the module.
function(hone_add_fortran include_folder)
  if(CMAKE_Fortran_COMPILER_LOADED AND TARGET hone::compiled AND NOT TARGET hone::fortran)
    set(modules ${CMAKE_CURRENT_BINARY_DIR}/hone-modules)
    add_library(hone-fortran STATIC EXCLUDE_FROM_ALL ${include_folder}/hone/hone.f90)
    add_library(hone::fortran ALIAS hone-fortran)
    set_target_properties(hone-fortran PROPERTIES
      Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
    target_include_directories(hone-fortran INTERFACE ${modules})
    target_link_libraries(hone-fortran PUBLIC hone::compiled)
  endif()
endfunction()

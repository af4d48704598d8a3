# What hone's own tests, examples and benchmarks share.

option(HONE_BUILD_CUDA "Build the CUDA parts of the tests and of the programs" ${CUDAToolkit_FOUND})
set(has_mpi OFF)
if(TARGET hone::mpi)
  set(has_mpi ON)
endif()
option(HONE_BUILD_MPI "Build the MPI parts of the tests and of the programs" ${has_mpi})

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CMAKE_UNITY_BUILD OR HONE_MODEL_INSTRUCTIONS OR HONE_SANITIZERS)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
# GCC takes every file of a unity build for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

if(HONE_BUILD_CUDA)
  if(NOT CUDAToolkit_FOUND)
    message(FATAL_ERROR "HONE_BUILD_CUDA needs the CUDA Toolkit 12.4 or later")
  endif()
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
  # Code for each generation from the T4 on, and PTX for those to come.
  set(hone_default_architectures 75-real 80-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(hone_default_architectures 75-real 80-real 90-real 100-real 120)
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${hone_default_architectures})
  endif()
  # compute-sanitizer names the line at fault.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xfatbin=-compress-all>")
  enable_language(CUDA)
endif()

if(HONE_BUILD_MPI AND NOT TARGET hone::mpi)
  message(FATAL_ERROR "HONE_BUILD_MPI needs MPI and ScaLAPACK")
endif()

function(hone_configure_program target)
  target_link_libraries(${target} PRIVATE hone::hone)
  hone_set_flags(${target})
  hone_optimise(${target})
  if(NOT target STREQUAL common-headers)
    target_precompile_headers(${target} REUSE_FROM common-headers)
  endif()
endfunction()

# For tests that only call what is compiled elsewhere. They gain little from -O2, and neighbouring
# files instantiate the same parts of Eigen.
function(hone_compile_quickly target)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  if(NOT CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
  endif()
endfunction()

# Under AddressSanitizer, optimising these takes longer than all that it would save their tests.
function(hone_sanitize_unoptimised)
  if(HONE_SANITIZERS MATCHES address)
    foreach(target ${ARGN})
      target_compile_options(${target} PRIVATE -O0)
    endforeach()
  endif()
endfunction()

# None of hone's own, so that changing those does not rebuild everything.
file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(common-headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/common_headers.cpp)
hone_configure_program(common-headers)
foreach(header Eigen/Core algorithm charconv chrono filesystem fstream functional iomanip iostream map
    memory optional random span sstream variant)
  target_precompile_headers(common-headers PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()

if(HONE_BUILD_EXAMPLES OR HONE_BUILD_BENCHMARKS)
  hone_require_csv()
  hone_require_zlib()
  find_package(Iconv REQUIRED)

  # What the readers in examples/files/ need.
  add_library(matrix-files INTERFACE)
  target_link_libraries(matrix-files INTERFACE hone_csv Iconv::Iconv ZLIB::ZLIB)

  # The accuracy suite's matrices, which are timed as well.
  add_library(matrix-families STATIC EXCLUDE_FROM_ALL
    ${PROJECT_SOURCE_DIR}/tests/accuracy/families.cpp ${PROJECT_SOURCE_DIR}/tests/accuracy/applications.cpp)
  hone_configure_program(matrix-families)
  set_target_properties(matrix-families PROPERTIES UNITY_BUILD ON)
endif()

if(HONE_BUILD_CUDA)
  hone_compile_backend(gpu hone/cuda.cuh hone::Cuda cu hone::cuda)
endif()
if(HONE_BUILD_MPI)
  hone_add_part(mpi-solvers mpi_solvers.cpp hone::mpi)
  target_link_libraries(mpi-solvers INTERFACE hone-cpu-complex)
  target_compile_definitions(mpi-solvers INTERFACE HONE_COMPILED_MPI)
endif()

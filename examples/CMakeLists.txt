hone_require_cli11()

add_library(summary OBJECT hone-solve/summary.cpp)
hone_configure_program(summary)

add_executable(hone-solve
  hone-solve/methods.cpp
  hone-solve/main.cpp hone-solve/files.cpp hone-solve/problem.cpp)
hone_configure_program(hone-solve)
target_link_libraries(hone-solve PRIVATE
  hone-cpu-double hone-cpu-complex-double summary CLI11::CLI11 matrix-files)

add_executable(hone-train
  hone-train/main.cpp hone-train/arguments.cpp hone-train/data_set.cpp hone-train/display.cpp)
hone_configure_program(hone-train)
target_link_libraries(hone-train PRIVATE hone-cpu-network CLI11::CLI11 matrix-files)

if(HONE_BUILD_CUDA)
  target_sources(hone-train PRIVATE hone-train/gpu.cu)
  target_link_libraries(hone-train PRIVATE gpu-network)
  target_sources(hone-solve PRIVATE hone-solve/gpu.cu)
  target_link_libraries(hone-solve PRIVATE gpu-double gpu-complex-double)
else()
  target_sources(hone-train PRIVATE hone-train/no_gpu.cpp)
  target_sources(hone-solve PRIVATE hone-solve/no_gpu.cpp)
endif()

if(HONE_BUILD_MPI)
  target_compile_definitions(hone-train PRIVATE HONE_TRAIN_WITH_MPI)
  target_link_libraries(hone-train PRIVATE hone::mpi)
  add_executable(hone-mpi-solve hone-mpi-solve.cpp)
  hone_configure_program(hone-mpi-solve)
  target_link_libraries(hone-mpi-solve PRIVATE mpi-solvers summary CLI11::CLI11)
endif()

# They take minutes under the sanitizers, and call nothing that the tests do not.
if(NOT HONE_SANITIZERS)
  foreach(example capacitance helmholtz kernel_ridge poisson spirals surrogate)
    add_executable(${example} ${example}.cpp)
    hone_configure_program(${example})
    target_link_libraries(${example} PRIVATE hone-cpu-double hone-cpu-network)
  endforeach()
  target_link_libraries(helmholtz PRIVATE hone-cpu-complex-double)
  target_link_libraries(kernel_ridge PRIVATE matrix-files)
endif()

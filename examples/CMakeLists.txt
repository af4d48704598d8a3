hone_require_cli11()

# Flags and JSON take long to optimise, and no time to run.
set(light -O1)
if(HONE_SANITIZERS)
  set(light -O0)
endif()
set_source_files_properties(program.cpp hone-solve/main.cpp hone-solve/summary.cpp
  hone-train/arguments.cpp hone-train/display.cpp PROPERTIES COMPILE_OPTIONS ${light})

add_library(command-line STATIC program.cpp)
hone_configure_program(command-line)
target_link_libraries(command-line PUBLIC CLI11::CLI11)

add_library(summary OBJECT hone-solve/summary.cpp)
hone_configure_program(summary)
target_link_libraries(summary PRIVATE hone-cpu)

add_executable(hone-solve
  hone-solve/methods.cpp
  hone-solve/main.cpp hone-solve/files.cpp hone-solve/problem.cpp)
hone_configure_program(hone-solve)
target_link_libraries(hone-solve PRIVATE
  hone-cpu-real hone-cpu-complex summary command-line matrix-files)

add_executable(hone-train
  hone-train/main.cpp hone-train/arguments.cpp hone-train/data_set.cpp hone-train/display.cpp
  hone-train/labels.cpp hone-train/predict.cpp)
hone_configure_program(hone-train)
hone_sanitize_unoptimised(command-line hone-solve hone-train)
target_link_libraries(hone-train PRIVATE hone-cpu-network command-line matrix-files)

if(HONE_BUILD_CUDA)
  target_sources(hone-train PRIVATE hone-train/gpu.cu)
  target_link_libraries(hone-train PRIVATE gpu-network)
  target_sources(hone-solve PRIVATE hone-solve/gpu.cu)
  target_link_libraries(hone-solve PRIVATE gpu-real gpu-complex)
else()
  target_sources(hone-train PRIVATE hone-train/no_gpu.cpp)
  target_sources(hone-solve PRIVATE hone-solve/no_gpu.cpp)
endif()

if(HONE_BUILD_MPI)
  target_compile_definitions(hone-train PRIVATE HONE_TRAIN_WITH_MPI)
  target_link_libraries(hone-train PRIVATE hone::mpi)
  add_executable(hone-mpi-solve hone-mpi-solve.cpp)
  hone_configure_program(hone-mpi-solve)
  target_link_libraries(hone-mpi-solve PRIVATE mpi-solvers summary command-line)
endif()

# They take minutes under the sanitizers, and call nothing that the tests do not.
if(NOT HONE_SANITIZERS)
  foreach(example capacitance gaussian_process helmholtz kernel_ridge kinetics poisson spirals surrogate)
    add_executable(${example} ${example}.cpp)
    hone_configure_program(${example})
    # Built alone, as by the quick start, one solver from the headers takes half as long as them all.
    if(HONE_BUILD_TESTS OR NOT example STREQUAL capacitance)
      target_link_libraries(${example} PRIVATE hone-cpu-real)
    endif()
  endforeach()
  target_link_libraries(helmholtz PRIVATE hone-cpu-complex)
  target_link_libraries(kernel_ridge PRIVATE matrix-files)
  target_link_libraries(spirals PRIVATE hone-cpu-network)
  target_link_libraries(surrogate PRIVATE hone-cpu-network)
endif()

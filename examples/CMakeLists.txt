hone_require_cli11()
hone_require_json()
hone_require_zlib()

add_executable(hone-solve
  hone-solve/methods.cpp
  hone-solve/main.cpp hone-solve/files.cpp hone-solve/problem.cpp hone-solve/summary.cpp)
hone_configure_program(hone-solve)
target_link_libraries(hone-solve PRIVATE
  cpu-solvers-double cpu-solvers-complex-double CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)

if(HONE_BUILD_CUDA)
  target_sources(hone-solve PRIVATE hone-solve/gpu.cu)
  target_link_libraries(hone-solve PRIVATE gpu-solvers-double gpu-solvers-complex-double)
else()
  target_sources(hone-solve PRIVATE hone-solve/no_gpu.cpp)
endif()

# They take minutes under the sanitizers, and call nothing that the tests do not.
if(NOT HONE_SANITIZERS)
  foreach(example capacitance helmholtz kernel_ridge poisson)
    add_executable(${example} ${example}.cpp)
    hone_configure_program(${example})
    target_link_libraries(${example} PRIVATE cpu-solvers-double)
  endforeach()
  target_link_libraries(helmholtz PRIVATE cpu-solvers-complex-double)
  target_link_libraries(kernel_ridge PRIVATE ZLIB::ZLIB)
endif()

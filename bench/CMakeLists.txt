hone_require_benchmark()

set(HONE_LAPACK_LIBRARY "" CACHE FILEPATH "The LAPACK to race against; empty means the system's")
if(HONE_LAPACK_LIBRARY)
  set(lapack ${HONE_LAPACK_LIBRARY})
else()
  find_package(LAPACK REQUIRED)
  set(lapack LAPACK::LAPACK)
endif()

# Eigen picks its kernels when it is compiled, so it alone gets -march=native. A shared library
# that hides its symbols keeps that code away from hone's side.
add_library(eigen_peer SHARED eigen_peer.cpp)
hone_configure_program(eigen_peer)
target_compile_options(eigen_peer PRIVATE -O3 -march=native -DNDEBUG
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
set_target_properties(eigen_peer PROPERTIES
  DISABLE_PRECOMPILE_HEADERS ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_executable(hone-bench main.cpp convert.cpp gemm.cpp jobs.cpp peak.cpp solve.cpp)
hone_configure_program(hone-bench)
target_link_libraries(hone-bench PRIVATE
  hone-cpu-real hone-cpu-complex benchmark::benchmark eigen_peer matrix-files ${lapack}
  ${CMAKE_DL_LIBS})

add_executable(hone-survey survey.cpp critical_path.cpp)
hone_configure_program(hone-survey)
target_link_libraries(hone-survey PRIVATE hone-cpu-real)

add_executable(hone-families families.cpp)
hone_configure_program(hone-families)
target_link_libraries(hone-families PRIVATE hone-cpu-real matrix-families ${lapack})

if(HONE_BUILD_MPI)
  add_executable(hone-mpi-bench mpi.cpp)
  hone_configure_program(hone-mpi-bench)
  target_link_libraries(hone-mpi-bench PRIVATE mpi-solvers ${CMAKE_DL_LIBS})
endif()

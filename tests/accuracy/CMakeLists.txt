find_path(HONE_LAPACKE_INCLUDE lapacke.h PATH_SUFFIXES lapacke openblas)
find_library(HONE_LAPACKE_LIBRARY NAMES lapacke openblas)
find_path(HONE_GMP_INCLUDE gmpxx.h)
find_library(HONE_GMP_LIBRARY gmp)
if(NOT HONE_LAPACKE_INCLUDE OR NOT HONE_LAPACKE_LIBRARY OR NOT HONE_GMP_INCLUDE OR NOT HONE_GMP_LIBRARY)
  message(STATUS "hone: no LAPACKE or no GMP, so hone-accuracy is not built")
  return()
endif()

add_executable(hone-accuracy main.cpp reference.cpp scaling.cpp
  exact_fit.cpp solvers.cpp judge.cpp tally.cpp)
hone_configure_program(hone-accuracy)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
# Its files share most of the Eigen code that they instantiate.
set_target_properties(hone-accuracy PROPERTIES UNITY_BUILD ON)
target_include_directories(hone-accuracy SYSTEM PRIVATE ${HONE_LAPACKE_INCLUDE} ${HONE_GMP_INCLUDE})
target_link_libraries(hone-accuracy PRIVATE
  hone-cpu-real hone-cpu-complex command-line matrix-files matrix-families
  ${HONE_LAPACKE_LIBRARY} ${HONE_GMP_LIBRARY})

add_executable(standard-errors standard_errors.cpp)
hone_configure_program(standard-errors)
hone_compile_quickly(standard-errors)
target_include_directories(standard-errors SYSTEM PRIVATE ${HONE_LAPACKE_INCLUDE} ${HONE_GMP_INCLUDE})
target_link_libraries(standard-errors PRIVATE
  hone-cpu-real matrix-files ${HONE_LAPACKE_LIBRARY} ${HONE_GMP_LIBRARY})
add_test(NAME standard-errors COMMAND standard-errors)
set_tests_properties(standard-errors PROPERTIES SKIP_RETURN_CODE 77)

# Every family, method and scalar, and last, proof that the suite can fail.
add_test(NAME accuracy COMMAND hone-accuracy --systems 276 --largest 140)
add_test(NAME accuracy-can-fail COMMAND hone-accuracy --systems 14 --tolerance 1e-4)
set_tests_properties(accuracy-can-fail PROPERTIES PASS_REGULAR_EXPRESSION "backward error is.*FAILED")
# This tolerance is the normwise test alone, which breaks no promise but the one about LAPACK.
add_test(NAME accuracy-needs-lapacks COMMAND hone-accuracy --systems 69 --largest 100 --tolerance 1.1e-15)
set_tests_properties(accuracy-needs-lapacks PROPERTIES PASS_REGULAR_EXPRESSION "Far behind LAPACK.*FAILED")

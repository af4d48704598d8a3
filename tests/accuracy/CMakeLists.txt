find_path(HONE_LAPACKE_INCLUDE lapacke.h PATH_SUFFIXES lapacke openblas REQUIRED)
find_library(HONE_LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)
find_library(HONE_CBLAS_LIBRARY NAMES cblas openblas blas REQUIRED)
find_path(HONE_GMP_INCLUDE gmpxx.h REQUIRED)
find_library(HONE_GMP_LIBRARY gmp REQUIRED)

add_executable(hone-accuracy main.cpp reference.cpp pseudo_inverse.cpp double_double.cpp scaling.cpp
  exact_fit.cpp solvers.cpp judge.cpp tally.cpp)
hone_configure_program(hone-accuracy)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(double_double.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off"
  SKIP_PRECOMPILE_HEADERS ON)
# Its files share most of the Eigen code that they instantiate.
set_target_properties(hone-accuracy PROPERTIES UNITY_BUILD ON)
target_include_directories(hone-accuracy SYSTEM PRIVATE ${HONE_LAPACKE_INCLUDE} ${HONE_GMP_INCLUDE})
target_link_libraries(hone-accuracy PRIVATE
  hone-cpu-real hone-cpu-complex command-line matrix-files matrix-families
  ${HONE_LAPACKE_LIBRARY} ${HONE_CBLAS_LIBRARY} ${HONE_GMP_LIBRARY})

add_executable(standard-errors standard_errors.cpp)
hone_configure_program(standard-errors)
hone_compile_quickly(standard-errors)
target_include_directories(standard-errors SYSTEM PRIVATE ${HONE_LAPACKE_INCLUDE} ${HONE_GMP_INCLUDE})
target_link_libraries(standard-errors PRIVATE
  hone-cpu-real matrix-files ${HONE_LAPACKE_LIBRARY} ${HONE_GMP_LIBRARY})
add_test(NAME standard-errors COMMAND standard-errors)
set_tests_properties(standard-errors PROPERTIES SKIP_RETURN_CODE 77)

# Every family, method and scalar; every family at a large order; and proof that the suite can fail.
add_test(NAME accuracy COMMAND hone-accuracy --systems 360 --largest 140)
add_test(NAME accuracy-large COMMAND hone-accuracy --systems 30 --smallest 257 --largest 700)
# Long fits start from AᴴA.
add_test(NAME accuracy-long COMMAND hone-accuracy --systems 120 --largest 24 --more-rows 256)
# What the first solve of a long fit leaves in the range of A.
add_test(NAME accuracy-long-uncorrected COMMAND hone-accuracy --first 1867 --systems 1 --largest 30 --more-rows 256)
# A first correction that is small by chance must not bound the error.
add_test(NAME accuracy-first-correction COMMAND hone-accuracy --first 1774 --systems 1 --largest 30 --more-rows 256)
# A correction that is abandoned halfway must not vouch for the digits of x.
add_test(NAME accuracy-abandoned COMMAND hone-accuracy --families 0 25 --first 4698 --systems 1)
# A row must not go on failing on weights that x has outgrown.
add_test(NAME accuracy-outgrown-weights COMMAND hone-accuracy --first 2232 --systems 1)
# The rounding of the weights' roots must not cost an `ok` fit its digits.
add_test(NAME accuracy-rounded-weights COMMAND hone-accuracy --first 8993 --systems 1)
# What GMRES leaves along the least singular vectors of a fit.
add_test(NAME accuracy-rough-fit COMMAND hone-accuracy --families 0 25 --first 9672 --systems 1)
add_test(NAME accuracy-rough-blocks COMMAND hone-accuracy --first 8087 --systems 1)
# A fit's second correction may be larger than its first.
add_test(NAME accuracy-second-correction COMMAND hone-accuracy --first 8357 --systems 1)
add_test(NAME accuracy-sparse COMMAND hone-accuracy --families 29 30 --systems 12 --smallest 300 --largest 500)
set_tests_properties(accuracy-sparse PROPERTIES PASS_REGULAR_EXPRESSION "\nsparse inverse  .*Passed: ")
add_test(NAME accuracy-can-fail COMMAND hone-accuracy --systems 14 --tolerance 1e-4)
set_tests_properties(accuracy-can-fail PROPERTIES PASS_REGULAR_EXPRESSION "backward error over its limit.*FAILED")
set_tests_properties(accuracy accuracy-large accuracy-long accuracy-sparse accuracy-can-fail PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1)
if(HONE_TEST_AT_FULL_SIZE)
  add_test(NAME accuracy-largest COMMAND hone-accuracy --first 16 --systems 6 --smallest 1200 --largest 2000)
  # What GMRES leaves along the least eigenvectors, which shifted factors do not see.
  add_test(NAME accuracy-shifted COMMAND hone-accuracy --first 508 --systems 1 --smallest 257 --largest 600)
  # The same, where the step limit cuts a cycle short.
  add_test(NAME accuracy-step-limit COMMAND hone-accuracy --first 3298 --systems 1)
  set_tests_properties(accuracy-largest accuracy-shifted accuracy-step-limit PROPERTIES LABELS full-size)
endif()

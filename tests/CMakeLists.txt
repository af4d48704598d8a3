hone_require_doctest()

option(HONE_TEST_AT_FULL_SIZE "Also test what only the largest systems reach" OFF)

add_library(test-main OBJECT main.cpp)
hone_configure_program(test-main)
hone_compile_quickly(test-main)
target_link_libraries(test-main PUBLIC doctest::doctest)

# Under the sanitizers these take minutes, and run no code that other cases do not.
set(exclusions "")
if(HONE_SANITIZERS)
  string(JOIN , exclusions "--test-case-exclude=*where the blocks widen*" "*boundary and neighbour rounds*"
    "a large random system*" "an inverse is taken*" "*does not drown*" "the step limit is not*"
    "the reported error belongs*" "a solve needs its factors*" "after the first solve*"
    "no residual is too large*" "automatic *")
endif()

# Makes a doctest program of the target, and a test of each suite that is named after the prefix.
function(hone_configure_tests target prefix)
  hone_configure_program(${target})
  target_link_libraries(${target} PRIVATE test-main)
  foreach(suite ${ARGN})
    add_test(NAME ${prefix}${suite} COMMAND ${target} --test-suite=${suite} ${exclusions})
  endforeach()
endfunction()

# One suite of solver and training tests serves every back end.
set(shared_suites methods cholesky least-squares reuse full hard-inputs grading many-columns
  factors regression gradients loss-scaling checkpoints models)
set(HONE_TEST_SCALARS "double;float;complex-double;complex-float" CACHE STRING
  "The scalars that the solvers are tested with, double among them")
set(HONE_STAND_IN_SCALARS "${HONE_TEST_SCALARS}" CACHE STRING "The same for the stand-in for CUDA")
if(NOT HONE_BUILD_COMPILED AND NOT "float" IN_LIST HONE_TEST_SCALARS)
  # hone-solve and hone::refine need both kinds of double.
  hone_keep_scalars(hone-cpu ${HONE_TEST_SCALARS} complex-double)
endif()
add_library(test-support STATIC support.cpp scalars/reference.cpp scalars/hard_inputs.cpp scalars/promise.cpp)
hone_configure_program(test-support)
target_link_libraries(test-support PUBLIC doctest::doctest hone-cpu)
set(HONE_TESTS_LEFT_OUT "" CACHE STRING "Files not to compile, as in view|ladder, for a preset that runs only some suites")
function(hone_add_test_files target)
  list(FILTER ARGN EXCLUDE REGEX "(^|/)(${HONE_TESTS_LEFT_OUT})_test.cpp$")
  target_sources(${target} PRIVATE ${ARGN})
endfunction()

add_library(shared-tests OBJECT)
hone_add_test_files(shared-tests
  scalars/methods_test.cpp scalars/cholesky_test.cpp scalars/grading_test.cpp scalars/many_columns_test.cpp
  scalars/least_squares_test.cpp scalars/reuse_test.cpp scalars/full_test.cpp scalars/hard_inputs_test.cpp
  scalars/factors_test.cpp scalars/regression_test.cpp
  nn/gradient_test.cpp nn/scaling_test.cpp nn/checkpoint_test.cpp nn/model_test.cpp)
hone_configure_program(shared-tests)
hone_compile_quickly(shared-tests)
target_link_libraries(shared-tests PUBLIC test-support)

# Links that suite into the target, on the back end that the header describes. Further arguments are
# its scalars.
function(hone_add_shared_tests target header backend extension)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/scalars/driver.${extension} ${PROJECT_SOURCE_DIR}/tests/nn/driver.${extension})
  target_compile_definitions(${target} PRIVATE
    "HONE_TEST_BACKEND=\"${PROJECT_SOURCE_DIR}/tests/${header}\"")
  target_link_libraries(${target} PRIVATE shared-tests ${backend}-real ${backend}-complex ${backend}-network)
  foreach(scalar ${ARGN})
    string(MAKE_C_IDENTIFIER HONE_TEST_${scalar} macro)
    string(TOUPPER ${macro} macro)
    target_compile_definitions(${target} PRIVATE ${macro})
  endforeach()
endfunction()

add_subdirectory(formats)

add_library(test-library OBJECT library.cpp)
hone_configure_program(test-library)
target_link_libraries(test-library PUBLIC test-support hone-cpu-real)

add_executable(hone-tests)
hone_add_test_files(hone-tests
  view_test.cpp precision_test.cpp status_test.cpp ladder_test.cpp next_rung_test.cpp refine_test.cpp
  interface_test.cpp misreading_test.cpp memory_test.cpp lane_test.cpp team_test.cpp large_inputs_test.cpp
  batch_test.cpp sparse_inverse_test.cpp)
target_link_libraries(hone-tests PRIVATE test-library)
hone_add_shared_tests(hone-tests scalars/cpu_backend.hpp hone-cpu cpp ${HONE_TEST_SCALARS})
hone_configure_tests(hone-tests ""
  view lane precision status ladder next-rung interface memory refine batches sparse-inverse ${shared_suites})
if(NOT HONE_SANITIZERS)
  hone_configure_tests(hone-tests "" large-inputs)
endif()
hone_compile_quickly(hone-tests)
if(HONE_TEST_AT_FULL_SIZE)
  hone_configure_tests(hone-tests "" largest)
  set_tests_properties(largest PROPERTIES LABELS full-size)
endif()

# It reaches every tile kernel, and needs no solver.
add_executable(gemm-tests gemm_test.cpp instruction_set_test.cpp nn/kernels_test.cpp)
target_link_libraries(gemm-tests PRIVATE test-support hone-cpu-network)
hone_configure_tests(gemm-tests "" gemm)
hone_compile_quickly(gemm-tests)

# Small enough to build again for ThreadSanitizer, and for another processor.
add_executable(guest-tests guest_test.cpp limits_test.cpp portability_test.cpp)
target_link_libraries(guest-tests PRIVATE test-library)
hone_configure_tests(guest-tests "" environment threads portability)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND HONE_USE_OPENMP AND NOT HONE_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  hone_configure_tests(guest-tests "" limits)
endif()
hone_compile_quickly(guest-tests)

# The suites that do not run every instruction set themselves have just run the processor's best.
# Each lower set that it has is listed here with a feature of the one above.
set(lower_sets portable avx2 avx_vnni avx512 avx512_vnni avx512_bf16 neon)
set(features_above "avx2" "avx_vnni|avx512f" "avx512f.*avx_vnni" "avx512_vnni" "avx512_bf16" "amx_int8" "i8mm")
set(features "")
if(HONE_MODEL_INSTRUCTIONS)
  set(features "avx512f avx_vnni avx512_vnni avx512_bf16 amx_int8")
elseif(EXISTS /proc/cpuinfo AND NOT HONE_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo features REGEX "^(flags|Features)" LIMIT_COUNT 1)
endif()
foreach(set above IN ZIP_LISTS lower_sets features_above)
  if(features MATCHES "${above}")
    add_test(NAME solvers-${set} COMMAND hone-tests
      --test-suite=status,interface,cholesky,least-squares,reuse,hard-inputs,many-columns,refine,gradients)
    add_test(NAME guest-${set} COMMAND guest-tests --test-suite-exclude=limits)
    set_tests_properties(solvers-${set} guest-${set} PROPERTIES ENVIRONMENT HONE_ISA=${set})
  endif()
endforeach()

if(NOT HONE_SANITIZERS)
  add_test(NAME many-threads COMMAND hone-tests --test-suite=methods,cholesky,least-squares,grading,many-columns,gradients)
  set_tests_properties(many-threads PROPERTIES ENVIRONMENT "HONE_TEST_THREADS=64;OMP_NUM_THREADS=64")
endif()

add_test(NAME an-empty-run-fails COMMAND guest-tests --test-suite=none)
set_tests_properties(an-empty-run-fails PROPERTIES WILL_FAIL ON)

if(HONE_BUILD_CUDA)
  add_subdirectory(cuda)
endif()

if(HONE_BUILD_MPI)
  add_subdirectory(mpi)
endif()

add_test(NAME fast-math-is-refused
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -ffast-math -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
          -x c++ ${PROJECT_SOURCE_DIR}/include/hone/core/exact_math.hpp)
set_tests_properties(fast-math-is-refused PROPERTIES PASS_REGULAR_EXPRESSION "add -fno-fast-math")

find_package(Python3 QUIET)
if(Python3_FOUND AND NOT HONE_SANITIZERS)
  add_test(NAME structure COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/tree/structure_test.py)
endif()

# NumPy and SciPy judge the programs, independently of hone. The first python3 on the path may not
# be the one that has them.
find_program(HONE_PATH_PYTHON python3)
set(python "")
foreach(candidate ${HONE_PATH_PYTHON} /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import numpy, scipy"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(python ${candidate})
    break()
  endif()
endforeach()

if(HONE_BUILD_COMPILED AND TARGET hone-lapack)
  foreach(script contract programs hosts)
    add_test(NAME lapack/${script} COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/lapack/${script}_test.py)
    set_tests_properties(lapack/${script} PROPERTIES
      ENVIRONMENT HONE_LAPACK=$<TARGET_FILE:hone-lapack>
      DISABLED $<NOT:$<BOOL:${python}>>)
  endforeach()
endif()

if(HONE_BUILD_EXAMPLES)
  # tests/fuzz/run.sh links this with libFuzzer. This is for clang-tidy.
  add_library(fuzz-target OBJECT EXCLUDE_FROM_ALL fuzz/readers.cpp)
  hone_configure_program(fuzz-target)
  target_link_libraries(fuzz-target PRIVATE matrix-files)

  set(scripts hone-solve/command_line hone-solve/tables hone-train/command_line hone-train/tables)
  if(NOT HONE_SANITIZERS)
    list(APPEND scripts hone-solve/collection hone-solve/least_squares)
  endif()
  foreach(script ${scripts})
    add_test(NAME ${script}
      COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.py)
    set_tests_properties(${script} PROPERTIES
      ENVIRONMENT "HONE_SOLVE=$<TARGET_FILE:hone-solve>;HONE_TRAIN=$<TARGET_FILE:hone-train>"
      SKIP_RETURN_CODE 77
      COST 1
      DISABLED $<NOT:$<BOOL:${python}>>)
  endforeach()
  set_tests_properties(hone-solve/command_line hone-train/command_line PROPERTIES LABELS programs)
  if(NOT python)
    message(WARNING "No Python with NumPy and SciPy, so the programs will not be tested")
  endif()

  if(NOT HONE_SANITIZERS)
    foreach(example capacitance gaussian_process helmholtz kernel_ridge kinetics poisson spirals surrogate)
      add_test(NAME ${example} COMMAND ${example})
    endforeach()
    set_tests_properties(kernel_ridge PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endif()

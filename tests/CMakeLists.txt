hone_require_doctest()

add_library(test-main OBJECT main.cpp)
hone_configure_program(test-main)
target_link_libraries(test-main PUBLIC doctest::doctest)

# Under the sanitizers these take minutes, and run no code that other cases do not.
set(exclusions "")
if(HONE_SANITIZERS)
  set(exclusions "--test-case-exclude=*where the blocks widen*,*boundary and neighbour rounds*")
endif()

# Makes a doctest program of the target, and a test of each suite that is named after the prefix.
function(hone_configure_tests target prefix)
  hone_configure_program(${target})
  target_link_libraries(${target} PRIVATE test-main)
  foreach(suite ${ARGN})
    add_test(NAME ${prefix}${suite} COMMAND ${target} --test-suite=${suite} ${exclusions})
    set_tests_properties(${prefix}${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endfunction()

# One suite of solver tests serves every back end.
set(solver_suites methods cholesky least-squares reuse)
set(scalars complex-float double)
if(HONE_SANITIZERS)
  add_compile_definitions(HONE_TEST_TWO_SCALARS)
else()
  list(APPEND scalars complex-double float)
endif()
add_library(solver-tests OBJECT
  support.cpp scalars/reference.cpp scalars/methods_test.cpp scalars/cholesky_test.cpp
  scalars/least_squares_test.cpp scalars/reuse_test.cpp)
hone_configure_program(solver-tests)
target_link_libraries(solver-tests PRIVATE doctest::doctest)

# Links that suite into the target, on the back end that the header describes.
function(hone_add_solver_tests target header solvers extension)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/scalars/driver.${extension})
  target_compile_definitions(${target} PRIVATE
    "HONE_TEST_BACKEND=\"${PROJECT_SOURCE_DIR}/tests/${header}\"")
  list(TRANSFORM scalars PREPEND ${solvers}-)
  target_link_libraries(${target} PRIVATE solver-tests ${scalars})
endfunction()

add_subdirectory(formats)

add_executable(hone-tests
  library.cpp view_test.cpp gemm_test.cpp lane_test.cpp precision_test.cpp status_test.cpp
  ladder_test.cpp interface_test.cpp memory_test.cpp refine_test.cpp)
hone_add_solver_tests(hone-tests scalars/cpu_backend.hpp cpu-solvers cpp)
hone_configure_tests(hone-tests ""
  view gemm lane precision status ladder interface memory refine ${solver_suites})

if(HONE_BUILD_CUDA)
  add_subdirectory(cuda)
endif()

# Two files that call hone::solve, built as plainly as a user might: no CMake target, no OpenMP.
if(NOT HONE_SANITIZERS)
  add_executable(serial-consumer consumer/main.cpp consumer/other.cpp)
  target_compile_features(serial-consumer PRIVATE cxx_std_20)
  target_compile_options(serial-consumer PRIVATE
    -Wall -Wextra $<$<BOOL:${HONE_WARNINGS_AS_ERRORS}>:-Werror>)
  target_include_directories(serial-consumer PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(serial-consumer PRIVATE Eigen3::Eigen)
  add_test(NAME serial-consumer COMMAND serial-consumer)
endif()

add_test(NAME fast-math-is-refused
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -ffast-math -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
          -x c++ ${PROJECT_SOURCE_DIR}/include/hone/core/config.hpp)
set_tests_properties(fast-math-is-refused PROPERTIES PASS_REGULAR_EXPRESSION "add -fno-fast-math")

if(HONE_BUILD_EXAMPLES)
  # NumPy and SciPy read and write the files, independently of hone. The first python3 on the path
  # may not be the one that has them.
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

  set(scripts command_line)
  if(NOT HONE_SANITIZERS)
    list(APPEND scripts collection least_squares)
  endif()
  foreach(script ${scripts})
    add_test(NAME ${script}
      COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/hone-solve/${script}_test.py)
    set_tests_properties(${script} PROPERTIES
      ENVIRONMENT HONE_SOLVE=$<TARGET_FILE:hone-solve>
      SKIP_RETURN_CODE 77
      DISABLED $<NOT:$<BOOL:${python}>>)
  endforeach()
  if(NOT python)
    message(WARNING "No Python with NumPy and SciPy, so hone-solve will not be tested")
  endif()

  if(NOT HONE_SANITIZERS)
    foreach(example capacitance helmholtz kernel_ridge poisson)
      add_test(NAME ${example} COMMAND ${example})
    endforeach()
    set_tests_properties(kernel_ridge PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endif()

set_directory_properties(PROPERTIES LABELS cuda)

add_library(cuda-headers INTERFACE)
target_include_directories(cuda-headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda-headers INTERFACE ${CMAKE_DL_LIBS})

add_library(contract-tests OBJECT contract_test.cpp)
hone_configure_program(contract-tests)
target_link_libraries(contract-tests PRIVATE doctest::doctest cuda-headers)

# The tests on the real libraries. They are only built here: bench/gpu_check.sh runs them.
add_executable(gpu-tests backend_test.cu kernels_test.cu)
hone_add_shared_tests(gpu-tests cuda/gpu_backend.cuh gpu cu ${HONE_TEST_SCALARS})
hone_configure_tests(gpu-tests "")
target_link_libraries(gpu-tests PRIVATE contract-tests)

add_executable(cuda-types ../formats/cuda_types_test.cu)
hone_configure_program(cuda-types)
target_compile_options(cuda-types PRIVATE -std=c++20 -O2)
add_test(NAME cuda-types COMMAND cuda-types)

add_executable(mixed-consumer mixed/main.cpp mixed/other.cu)
hone_configure_program(mixed-consumer)
target_link_libraries(mixed-consumer PRIVATE hone::cuda)
# Whichever cards the rest is built for, this shows that the oldest and the newest compile.
set_target_properties(mixed-consumer PROPERTIES CUDA_ARCHITECTURES "${hone_default_architectures}")
add_test(NAME mixed-consumer COMMAND mixed-consumer)

# The stand-in needs only the toolkit's headers, and a stack for each thread of a kernel.
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  message(WARNING "No Boost.Context, so the CUDA back end will not be tested on the stand-in")
  return()
endif()

add_library(stand-in OBJECT stand_in/memory.cpp stand_in/streams.cpp stand_in/threads.cpp
  stand_in/runtime.cpp stand_in/cublas.cpp stand_in/cusolver.cpp)
hone_configure_program(stand-in)
target_link_libraries(stand-in PUBLIC cuda-headers Boost::context)
set_target_properties(stand-in PROPERTIES UNITY_BUILD OFF)
hone_compile_backend(stand-in ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/backend.hpp stand_in::Backend cpp
  cuda-headers)
hone_keep_scalars(stand-in ${HONE_STAND_IN_SCALARS})

add_executable(stand-in-tests stand_in_test.cpp backend_test.cpp kernels_test.cpp)
hone_add_shared_tests(stand-in-tests cuda/stand_in_backend.hpp stand-in cpp ${HONE_STAND_IN_SCALARS})
hone_configure_tests(stand-in-tests stand-in-
  contract kernels cuda-backend stand-in ${shared_suites})
target_link_libraries(stand-in-tests PRIVATE stand-in contract-tests)

add_executable(gpu-rehearsal rehearsal.cpp)
hone_configure_program(gpu-rehearsal)
target_link_libraries(gpu-rehearsal PRIVATE stand-in stand-in-real)
find_package(Python3 QUIET)
if(Python3_FOUND)
  add_test(NAME gpu-check COMMAND ${Python3_EXECUTABLE} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check_test.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

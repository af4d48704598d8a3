# The stand-in needs only the toolkit's headers.
add_executable(stand-in-tests
  stand_in/memory.cpp stand_in/streams.cpp stand_in/runtime.cpp stand_in/cublas.cpp
  stand_in/cusolver.cpp stand_in_test.cpp backend_test.cpp)
file(GLOB imitations stand_in/*.cpp)
set_source_files_properties(${imitations} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(contract-tests OBJECT contract_test.cpp)
add_library(cuda-headers INTERFACE)
target_include_directories(cuda-headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda-headers INTERFACE ${CMAKE_DL_LIBS})
hone_configure_program(contract-tests)
target_link_libraries(contract-tests PRIVATE doctest::doctest cuda-headers)

hone_compile_backend(stand-in ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/backend.hpp stand_in::Backend cpp
  cuda-headers)
hone_add_shared_tests(stand-in-tests cuda/stand_in_backend.hpp stand-in cpp ${HONE_STAND_IN_SCALARS})
hone_configure_tests(stand-in-tests stand-in- contract cuda-backend stand-in ${shared_suites})
target_link_libraries(stand-in-tests PRIVATE contract-tests)

# The same tests on the real libraries. They are only built here: bench/gpu_check.sh runs them.
add_executable(gpu-tests backend_test.cu)
hone_add_shared_tests(gpu-tests cuda/gpu_backend.cuh gpu cu ${HONE_TEST_SCALARS})
hone_configure_tests(gpu-tests "")
target_link_libraries(gpu-tests PRIVATE contract-tests)

add_executable(mixed-consumer mixed/main.cpp mixed/other.cu)
hone_configure_program(mixed-consumer)
target_link_libraries(mixed-consumer PRIVATE hone::cuda)
add_test(NAME mixed-consumer COMMAND mixed-consumer)

add_executable(gpu-bench solve.cu peers.cpp model.cpp)
hone_configure_program(gpu-bench)
target_link_libraries(gpu-bench PRIVATE gpu-double)

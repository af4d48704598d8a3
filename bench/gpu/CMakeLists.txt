add_executable(gpu-bench main.cu peers.cpp model.cpp)
hone_configure_program(gpu-bench)
target_link_libraries(gpu-bench PRIVATE gpu-real)

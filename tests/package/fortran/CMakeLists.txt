cmake_minimum_required(VERSION 3.21)
project(consumer Fortran)

add_compile_options(-std=f2018 -Wall -Wextra -Werror -fcheck=all)
find_package(hone REQUIRED COMPONENTS fortran)

add_executable(consumer main.f90)
target_link_libraries(consumer PRIVATE hone::fortran)

cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(hone REQUIRED COMPONENTS compiled)

add_compile_options(-std=c99 -Wall -Wextra -Wpedantic -Werror)
link_libraries(hone::compiled m)
add_executable(consumer main.c)

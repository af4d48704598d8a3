cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(hone REQUIRED COMPONENTS compiled)

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE hone::compiled m)
target_compile_options(consumer PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)

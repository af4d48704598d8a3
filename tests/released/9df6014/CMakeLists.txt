# Programs written against the manual of commit 9df6014, for what it added. Nothing in this folder is
# ever edited. tests/python/run.sh runs the programs in samples.md.
cmake_minimum_required(VERSION 3.21)
project(released C CXX Fortran)

find_package(hone 0.1 REQUIRED COMPONENTS compiled fortran)
enable_testing()

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_program(cpp main.cpp hone::compiled)
add_program(c main.c hone::compiled m)
add_program(fortran main.f90 hone::fortran)

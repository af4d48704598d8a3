find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(hone-python NB_SUPPRESS_WARNINGS module.cpp solvers.cpp numbers.cpp network.cpp tables.cpp)
set_target_properties(hone-python PROPERTIES
  OUTPUT_NAME _hone UNITY_BUILD ON VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(hone-python PRIVATE hone-cpu-complex hone-cpu-network)
target_compile_options(hone-python PRIVATE -fno-fast-math)
target_link_options(hone-python PRIVATE
  ${hone_exact_link_options} $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
hone_optimise(hone-python)
hone_set_flags(hone-python)
target_compile_options(nanobind-static PRIVATE -O2)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

if(SKBUILD)
  install(TARGETS hone-python DESTINATION hone)
endif()

# It has its own copy of the solvers, so that it is one file to preload, and exports nothing else.
add_library(hone-lapack SHARED symbols.cpp)
add_library(hone::lapack ALIAS hone-lapack)
set_target_properties(hone-lapack PROPERTIES OUTPUT_NAME hone_lapack EXPORT_NAME lapack
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${HONE_BUILD_COMPILED}>>)
target_link_libraries(hone-lapack PRIVATE $<BUILD_INTERFACE:hone-cpu-complex> ${CMAKE_DL_LIBS})
target_compile_options(hone-lapack PRIVATE -fno-fast-math)
target_link_options(hone-lapack PRIVATE
  ${hone_exact_link_options} LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
hone_optimise(hone-lapack)
hone_set_flags(hone-lapack)

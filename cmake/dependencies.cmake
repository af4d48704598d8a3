# Each dependency is taken from the system if it is there, and otherwise fetched at a pinned tag.

include(FetchContent)

set(HONE_HEADERS "" CACHE PATH "A folder of third-party headers, to use instead of any package")

# Downloads a project without running its CMake files, and sets <name>_SOURCE_DIR.
macro(hone_fetch_sources name repository tag)
  message(STATUS "hone: ${name} is not installed, so fetching ${tag}")
  FetchContent_Declare(${name}
    GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW TRUE SOURCE_SUBDIR no-cmake-files)
  FetchContent_MakeAvailable(${name})
endmacro()

# A file that cannot be had, or that is not the expected one, is left missing.
function(hone_download file url sha256)
  if(NOT EXISTS ${file})
    file(DOWNLOAD ${url} ${file}.part STATUS ignored INACTIVITY_TIMEOUT 20 TIMEOUT 60)
    file(SHA256 ${file}.part found)
    if(found STREQUAL sha256)
      file(RENAME ${file}.part ${file})
    else()
      message(STATUS "hone: could not fetch ${url}")
    endif()
  endif()
endfunction()

function(hone_require_headers package version target repository tag subdirectory)
  if(HONE_HEADERS AND NOT TARGET ${target})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${HONE_HEADERS})
  endif()
  if(NOT TARGET ${target})
    find_package(${package} ${version} CONFIG QUIET)
  endif()
  if(NOT TARGET ${target})
    string(TOLOWER ${package} name)
    hone_fetch_sources(${name} ${repository} ${tag})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${${name}_SOURCE_DIR}/${subdirectory})
  endif()
endfunction()

function(hone_require_eigen)
  hone_require_headers(Eigen3 3.4 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git 3.4.0 .)
endfunction()

function(hone_require_doctest)
  hone_require_headers(doctest 2.4 doctest::doctest
    https://github.com/doctest/doctest.git v2.4.11 .)
endfunction()

function(hone_require_cli11)
  hone_require_headers(CLI11 2.1 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.4.2 include)
endfunction()

# Only the network and the programs include it, so a project that only solves can do without.
function(hone_require_json)
  if(NOT TARGET nlohmann_json::nlohmann_json AND NOT HONE_HEADERS)
    find_package(nlohmann_json 3.10 CONFIG QUIET)
  endif()
  if(TARGET nlohmann_json::nlohmann_json)
    return()
  endif()
  set(folder ${HONE_HEADERS})
  if(NOT folder)
    set(folder ${PROJECT_BINARY_DIR}/json)
    hone_download(${folder}/nlohmann/json.hpp
      https://github.com/nlohmann/json/releases/download/v3.11.3/json.hpp
      9bea4c8066ef4a1c206b2be5a36302f8926f7fdc6087af5d20b417d0cf103ea6)
  endif()
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${folder})
endfunction()

function(hone_require_csv)
  find_path(HONE_CSV_INCLUDE csv.h)
  find_library(HONE_CSV_LIBRARY csv)
  if(HONE_CSV_INCLUDE AND HONE_CSV_LIBRARY)
    add_library(hone_csv INTERFACE)
    target_include_directories(hone_csv SYSTEM INTERFACE ${HONE_CSV_INCLUDE})
    target_link_libraries(hone_csv INTERFACE ${HONE_CSV_LIBRARY})
  else()
    enable_language(C)
    FetchContent_Declare(libcsv GIT_REPOSITORY https://github.com/rgamble/libcsv.git
      GIT_TAG 44f79cf45e17175c2549689e2a9d2784de568456 SOURCE_SUBDIR no-cmake-files)
    FetchContent_MakeAvailable(libcsv)
    add_library(hone_csv STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
    target_include_directories(hone_csv SYSTEM PUBLIC ${libcsv_SOURCE_DIR})
  endif()
endfunction()

function(hone_require_zlib)
  find_package(ZLIB QUIET)
  if(NOT TARGET ZLIB::ZLIB)
    # zlib's own CMake files would add its tests to ours.
    enable_language(C)
    hone_fetch_sources(zlib https://github.com/madler/zlib.git v1.3.1)
    file(GLOB sources ${zlib_SOURCE_DIR}/*.c)
    add_library(hone_zlib STATIC ${sources})
    target_include_directories(hone_zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
    target_compile_definitions(hone_zlib PUBLIC $<$<BOOL:${UNIX}>:HAVE_UNISTD_H>)
    add_library(ZLIB::ZLIB ALIAS hone_zlib)
  endif()
endfunction()

function(hone_require_benchmark)
  find_package(benchmark 1.6 CONFIG QUIET)
  if(NOT TARGET benchmark::benchmark)
    set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
    set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
    FetchContent_Declare(benchmark
      GIT_REPOSITORY https://github.com/google/benchmark.git GIT_TAG v1.7.1 GIT_SHALLOW TRUE)
    FetchContent_MakeAvailable(benchmark)
  endif()
endfunction()

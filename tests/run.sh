#!/usr/bin/env bash
# Installs what the tests need, builds them and runs them.
# Usage: tests/run.sh [--PRESET] [CMAKE OPTION...]. docs/CONTRIBUTING.md lists the presets.
# Tests on real matrices read the folder that HONE_TEST_DATA names.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

preset=tests
if [[ ${1:-} =~ ^--(everything|sanitize|threads|modelled|aarch64)$ ]]; then
  preset=${1#--}
  shift
fi

packages=("${library_packages[@]}" "${example_packages[@]}" "${test_packages[@]}")
if [[ $preset == everything || $* == *HONE_BUILD_MPI=ON* ]]; then
  packages+=("${mpi_packages[@]}")
fi
if [[ $preset == everything || $* == *HONE_BUILD_CUDA=ON* ]]; then
  packages+=("${cuda_packages[@]}")
fi
case $preset in
everything) packages+=("${benchmark_packages[@]}") ;;
sanitize | threads) packages+=("${clang_packages[@]}") ;;
aarch64) packages+=("${aarch64_packages[@]}") ;;
esac
install_packages "${packages[@]}"

# Make leaves cores idle while it waits for whole targets.
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
fi
cores=$(getconf _NPROCESSORS_ONLN)
cmake --preset "$preset" "$@"
cmake --build --preset "$preset" --parallel "$cores"
ctest --preset "$preset" --parallel "$cores"

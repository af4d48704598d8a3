#!/usr/bin/env bash
# Builds an example, and solves a boundary-element problem beside an all-FP64 solve.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

install_packages "${library_packages[@]}" "${example_packages[@]}"
targets=(capacitance)
build build/examples -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_CUDA=OFF -DHONE_BUILD_MPI=OFF
echo
build/examples/bin/capacitance
echo
echo "To try a matrix of your own:"
echo "  cmake --build build/examples --target hone-solve --parallel 2"
echo "  build/examples/bin/hone-solve A.mtx --compare"

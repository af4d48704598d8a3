#!/usr/bin/env bash
# Races hone against the fastest LAPACK and Eigen, and prints the table of ratios. Run nothing else
# meanwhile. Arguments go to Google Benchmark, for example --benchmark_filter='solve n=8192'.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=$PWD/build/bench

install_packages "${library_packages[@]}" "${benchmark_packages[@]}"
lapack=${HONE_LAPACK_LIBRARY:-$(fastest_lapack)}
build "$folder" -DHONE_BUILD_BENCHMARKS=ON -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_EXAMPLES=OFF \
  -DHONE_BUILD_CUDA=OFF -DHONE_BUILD_MPI=OFF -DHONE_LAPACK_LIBRARY="$lapack"

echo "Timing. The whole table takes about six minutes on two cores."
# These two variables can pin OpenBLAS to an older processor's kernels.
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$folder/bin/hone-bench" \
  --benchmark_repetitions=7 --benchmark_enable_random_interleaving=true "$@"

#!/usr/bin/env bash
# Races hone against the fastest LAPACK and Eigen, and prints the table of ratios. Run nothing else
# meanwhile. Arguments go to Google Benchmark, for example --benchmark_filter='solve n=8192'.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=$PWD/build/bench
lapack=${HONE_LAPACK_LIBRARY:-}

# conda-forge's OpenBLAS is years newer than a distribution's, and knows recent processors.
set_up_openblas() {
  lapack=$PWD/build/openblas/lib/libopenblas.so.0
  if [[ ! -e $lapack ]] && ! install_from_conda_forge build/openblas libopenblas; then
    echo "WARNING: without micromamba, mamba or conda, the peer is the system's LAPACK." >&2
    echo "It may be slower than the best, which would flatter hone." >&2
    install_packages libopenblas-dev
    lapack=
  fi
}

install_packages "${library_packages[@]}" "${benchmark_packages[@]}"
if [[ -z $lapack ]]; then
  set_up_openblas
fi
build "$folder" -DHONE_BUILD_BENCHMARKS=ON -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_EXAMPLES=OFF \
  -DHONE_BUILD_CUDA=OFF -DHONE_LAPACK_LIBRARY="$lapack"

echo "Timing. The whole table takes about six minutes on two cores."
# These two variables can pin OpenBLAS to an older processor's kernels.
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$folder/bin/hone-bench" \
  --benchmark_repetitions=7 --benchmark_enable_random_interleaving=true "$@"

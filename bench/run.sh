#!/usr/bin/env bash
# Races hone against the fastest LAPACK, MKL, Eigen and oneDNN, and prints the table of ratios. Run nothing
# else meanwhile. Arguments go to Google Benchmark, for example --benchmark_filter='lu n=8192'.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=$PWD/build/bench

install_packages "${library_packages[@]}" "${benchmark_packages[@]}"
lapack=${HONE_LAPACK_LIBRARY:-$(fastest_lapack)}
targets=(hone-bench hone-families hone-survey)
build "$folder" -DHONE_BUILD_BENCHMARKS=ON -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_EXAMPLES=OFF \
  -DHONE_BUILD_CUDA=OFF -DHONE_BUILD_MPI=OFF -DHONE_LAPACK_LIBRARY="$lapack"

# These two variables can pin OpenBLAS to an older processor's kernels.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
race=("$folder/bin/hone-bench" --benchmark_repetitions=5 --benchmark_enable_random_interleaving=true)
if (($# > 0)); then
  exec "${race[@]}" "$@"
fi

echo "Timing. It takes an hour on two cores, and 16 GB."
"${race[@]}" --benchmark_filter='-points: ' --benchmark_out="$folder/table.json"

# In processes of their own, since each keeps its matrices.
printf '\nMatrices from points:\n'
"${race[@]}" --benchmark_filter='^points: ' --benchmark_out="$folder/points.json"
for group in 'more points: (exp|mat)' 'more points: (thin|cub|single)'; do
  "${race[@]}" --benchmark_filter="^$group" --benchmark_repetitions=3
done

if grep -qs avx512f /proc/cpuinfo; then
  printf '\nWith AVX2 forced on both sides:\n'
  # With a Haswell's cache size too: on a Zen 4, OpenBLAS 0.3.34 would pick blocks that overrun that kernel's stack.
  HONE_ISA=avx2 OPENBLAS_CORETYPE=Haswell OPENBLAS_L2_SIZE=256 \
    "${race[@]}" --benchmark_filter='lu n=8192/(hone|dgesv)'
fi
printf '\nAgainst MKL:\n'
if mkl=$(intel_lapack); then
  # With OpenMP's threads, as hone has, so that neither spins while the other is timed.
  LD_PRELOAD=$mkl MKL_THREADING_LAYER=GNU "${race[@]}" --benchmark_filter='^(lu|spd) n=(4096|8192)/(hone|dgesv|dposv)'
else
  echo "No rows: conda-forge's MKL could not be installed."
fi
echo
if python=$(python_with_torch); then
  "$python" bench/onednn.py
else
  echo "No row for oneDNN: it needs PyTorch."
fi

printf '\nThe families of the accuracy suite:\n'
"$folder/bin/hone-families"

printf '\nGrowth with the order:\n'
"$folder/bin/hone-survey" growth
"$folder/bin/hone-survey" sparse-growth

printf '\nWork over the critical path:\n'
"$folder/bin/hone-survey" parallelism

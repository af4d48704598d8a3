#!/usr/bin/env bash
# Races hone against pdgesv and pdposv, and shows the memory of a rank. Run nothing else meanwhile.
# Usage: bench/mpi.sh [RANKS [ORDER]]
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

ranks=${1:-2}
order=${2:-8192}
folder=build/mpi-bench

install_packages "${library_packages[@]}" "${example_packages[@]}" "${benchmark_packages[@]}" "${mpi_packages[@]}"
blas=${HONE_LAPACK_LIBRARY:-$(fastest_lapack)}
targets=(hone-mpi-bench hone-mpi-solve)
build "$folder" -DHONE_BUILD_BENCHMARKS=ON -DHONE_BUILD_MPI=ON -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_CUDA=OFF

# Preloading puts that BLAS under ScaLAPACK, for both sides.
launch() {
  env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE mpirun --allow-run-as-root --oversubscribe -n "$1" \
    env LD_PRELOAD="$blas" OPENBLAS_NUM_THREADS=1 "${@:2}"
}

echo "Timing. The table takes five to ten minutes on two cores."
launch "$ranks" "$folder/bin/hone-mpi-bench" "$order"
for count in 1 2 4; do
  launch "$count" "$folder/bin/hone-mpi-solve" --size "$order" | grep '^ranks'
done

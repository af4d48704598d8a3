#!/usr/bin/env bash
# Times what a user gains by changing an import, by the patch, or by preloading a library. Run nothing else meanwhile.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=$PWD/build/drop-in

install_packages "${library_packages[@]}" gfortran
lapack=${HONE_LAPACK_LIBRARY:-$(fastest_lapack)}
targets=(hone-lapack)
build "$folder" -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_EXAMPLES=OFF -DHONE_FIND_CUDA=OFF -DHONE_FIND_MPI=OFF
gfortran -O2 bench/dgesv.f90 -o "$folder/dgesv" "${lapack:--llapack}" -Wl,-rpath,"$(dirname "$lapack")"
install_wheel_with_peers "$folder/python"

# These two variables can pin OpenBLAS to an older processor's kernels.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
"$folder/python/bin/python" bench/drop_in.py "$folder/dgesv" "$folder/libhone_lapack.so"

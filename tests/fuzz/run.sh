#!/usr/bin/env bash
# Runs each file reader under libFuzzer, AddressSanitizer and UBSan. What fails is left in build/fuzz.
# Usage: tests/fuzz/run.sh [SECONDS FOR EACH [mtx|npy|table|idx|safetensors...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/setup.sh

seconds=${1:-600}
readers=("${@:2}")
if ((${#readers[@]} == 0)); then
  readers=(mtx npy table idx safetensors)
fi

install_packages "${clang_packages[@]}" "${library_packages[@]}" "${example_packages[@]}"
mkdir -p build/fuzz/{mtx,npy,table,idx,safetensors}
clang++ -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -D_GLIBCXX_ASSERTIONS -Iinclude tests/fuzz/readers.cpp -lcsv -o build/fuzz/readers
cd build/fuzz

printf '%%%%MatrixMarket matrix coordinate complex hermitian\n%% c\n2 2 2\n1 1 1 0\n2 1 1D0 -2\n' >mtx/1
printf '%%%%MatrixMarket matrix array real skew-symmetric\r\n3 3\r\n1\r\n.5\r\n1.0-100\r\n' >mtx/2
printf '%%%%MatrixMarket vector coordinate pattern general\n2 1\n2\n' >mtx/3
printf "\\x93NUMPY\\1\\0\\x33\\0{'descr':'>i2','fortran_order':True,'shape':(1,2)}\\nabcd" >npy/1
printf "\\x93NUMPY\\1\\0\\x32\\0{'descr':'<f16','fortran_order':False,'shape':(1,)}%015d" 1 >npy/2
printf '\3\xef\xbb\xbfTitle\n"";"a";"b"\r\n"1";1,5;2\r\n;;\r\n"2";3;1,234\r\n' >table/1
printf '\3# c\n,0,1\n0,1.5D0,(1+2j)\n1,NA,4 # c\n' >table/2
printf '\xa5\xff\xfe1\0,\0\x35\0\n\0\x32\0\n\0' >table/3
printf '\0\0\x08\2\0\0\0\2\0\0\0\2abcd' >idx/1
cp ../../tests/nn/version_1.safetensors safetensors/1

for reader in "${readers[@]}"; do
  echo "Fuzzing the $reader reader for $seconds s"
  HONE_FUZZ_READER=$reader ./readers "$reader" -max_total_time="$seconds" -max_len=3000 -timeout=10 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1
done

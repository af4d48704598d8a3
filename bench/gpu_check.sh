#!/usr/bin/env bash
# Everything that needs a real GPU: the tests, and the times beside cuSOLVER. It installs nothing.
# Usage: bench/gpu_check.sh HEADERS [CMAKE OPTION...], where HEADERS holds Eigen/ and doctest/.
set -euo pipefail
if [[ ! -e ${1:-}/Eigen/Core || ! -e ${1:-}/doctest/doctest.h ]]; then
  echo "Usage: $0 HEADERS, a folder that holds Eigen/Core and doctest/doctest.h" >&2
  exit 2
fi
headers=$(realpath "$1")
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=build/gpu
failed=()

# Every step runs, so that one visit to a GPU shows all that is wrong.
step() {
  printf '\n=== %s (at %d s)\n' "$1" "$SECONDS"
  "${@:2}" || failed+=("$1")
}

step "The card" nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv
echo "Settings that change cuBLAS's arithmetic: $(env | grep -E '^(NVIDIA_TF32|CUBLAS_EMULAT)' || echo none)"
targets=(gpu-tests gpu-bench)
build "$folder" -DHONE_HEADERS="$headers" -DHONE_BUILD_CUDA=ON -DHONE_BUILD_EXAMPLES=OFF \
  -DHONE_BUILD_MPI=OFF -DCMAKE_BUILD_TYPE=Release "${@:2}"

tests=$folder/bin/gpu-tests
step "Contracts" timeout 30 "$tests" --test-suite=contract
training=gradients,loss-scaling,checkpoints
step "Solvers" timeout 120 "$tests" --test-suite-exclude="contract,$training"
step "Training" timeout 60 "$tests" --test-suite="$training"
step "The Tensor Core model, and speed" timeout 240 "$folder/bin/gpu-bench"
if sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer); then
  step "Memory checks" timeout 50 "$sanitizer" --tool memcheck --error-exitcode 1 \
    "$tests" --test-case='gemm*,device views*,one factorization*'
  # Only this kernel has shared memory, which is all that racecheck looks at.
  step "Race checks" timeout 30 "$sanitizer" --tool racecheck --error-exitcode 1 \
    --kernel-name kns=transposing_kernel "$tests" --test-case='one factorization*'
else
  failed+=("Memory and race checks: this toolkit has no compute-sanitizer")
fi

if ((${#failed[@]} > 0)); then
  printf 'FAILED: %s\n' "${failed[@]}"
  exit 1
fi
echo "Passed in $SECONDS s."

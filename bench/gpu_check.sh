#!/usr/bin/env bash
# Everything that needs a real GPU, in two parts, so that time on a card is not spent compiling.
#
#   bench/gpu_check.sh build [CMAKE OPTION...]   needs no card; fills build/gpu/programs
#   bench/gpu_check.sh run [PROGRAMS [RESULTS]]  compiles nothing; writes RESULTS/gpu-check.log
#   bench/gpu_check.sh HEADERS [CMAKE OPTION...] does both, with Eigen, doctest and JSON from that folder
#
# HONE_GPU_STEPS, a regular expression, picks some of the steps by name. HONE_GPU_SECONDS limits the
# whole run, and HONE_GPU_STEP_SECONDS gives every step that limit in place of its own.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

build_programs() (
  cd "$root"
  source cmake/setup.sh
  if [[ $* != *HONE_HEADERS* ]]; then
    install_packages "${library_packages[@]}" "${cuda_packages[@]}" doctest-dev
  fi
  targets=(gpu-tests gpu-bench)
  build build/gpu -DHONE_BUILD_CUDA=ON -DHONE_BUILD_EXAMPLES=OFF -DHONE_BUILD_MPI=OFF \
    -DCMAKE_BUILD_TYPE=Release "$@"
  cmake --install build/gpu --component gpu-check --strip --prefix "$root/build/gpu/programs" >/dev/null
  du -sh "$root/build/gpu/programs"
)

note() {
  echo "$*" | tee -a "$log"
}

missing_libraries() {
  ldd "$bench" 2>&1 | grep 'not found' || true
}

# A machine may have cuBLAS and cuSOLVER only as NVIDIA's Python wheels, as PyTorch brings them.
find_libraries() {
  if [[ -n $(missing_libraries) ]]; then
    local folders
    folders=$(python3 -c 'import glob, nvidia
print(*(folder for path in nvidia.__path__ for folder in glob.glob(path + "/*/lib")), sep=":")' 2>/dev/null) || true
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folders
  fi
  if [[ -n $(missing_libraries) ]]; then
    note "$(missing_libraries)"
    note "Install the CUDA Toolkit, or NVIDIA's wheels (pip install nvidia-cusolver). Nothing was run."
    return 1
  fi
  note "$(ldd "$bench" 2>&1 | grep -E 'libcu(blas|solver)' || true)"
}

# Usage: step NAME SECONDS COMMAND... Whatever becomes of it, the next one runs.
step() {
  local name=$1 limit=${HONE_GPU_STEP_SECONDS:-$2} start=$SECONDS status=0 outcome
  if [[ $name != card && ! $name =~ ${HONE_GPU_STEPS:-.} ]]; then
    return
  fi
  limit=$((limit < deadline - SECONDS ? limit : deadline - SECONDS))
  if ((limit > 0)); then
    note "--- $name"
    timeout --kill-after=2 "$limit" "${@:3}" 2>&1 | tee -a "$log" || status=$?
  else
    status=late
  fi
  case $status in
  0) outcome=passed ;;
  late) outcome="FAILED: no time was left" ;;
  124 | 137) outcome="FAILED: stopped after $limit s" ;;
  129 | 1[3-9]?) outcome="FAILED: crashed with signal $((status - 128))" ;;
  *) outcome="FAILED: exit code $status" ;;
  esac
  summary+=("$name: $outcome ($((SECONDS - start)) s)")
  if [[ $status != 0 ]]; then
    failures=$((failures + 1))
  fi
}

# The steps go in order of value.
run_steps() {
  # Its limit allows for reading the libraries from a cold disk.
  step card 90 "$bench" card
  if ((failures > 0)); then
    note "No usable GPU, so nothing else was run."
    return
  fi
  step contract 15 "$tests" --test-suite=contract
  step quickstart 30 "$bench" quickstart
  step solves 20 "$bench" check
  step times 50 "$bench" race
  step irs 60 "$bench" irs
  step phases 20 "$bench" phases
  # A process for each suite, so that a crash loses only one.
  local suite
  for suite in $("$tests" --list-test-suites | grep -E '^[a-z-]+$' | grep -vx contract); do
    step "$suite" 40 "$tests" --test-suite="$suite" --minimal
  done
  step choices 70 "$bench" sweep
  step model 10 "$bench" model
  # Only hone's kernels are watched: memcheck has false alarms inside cuBLAS (NVIDIA's bug 6196059).
  PATH=$PATH:/usr/local/cuda/bin
  local sanitizer=(compute-sanitizer --error-exitcode 1 --kernel-name kns=run_kernel)
  step memory 50 "${sanitizer[@]}" --tool memcheck --track-stream-ordered-races all \
    "$tests" --minimal --test-suite=kernels,cuda-backend
  step races 45 "${sanitizer[@]}" --tool racecheck \
    "$tests" --minimal --test-case='a copy scales*,swaps are*,tournaments give*,triangular solves are*'
}

run_programs() {
  local programs=${1:-$root/build/gpu/programs} results=${2:-$root/build/gpu/results}
  local tests=$programs/gpu-tests bench=$programs/gpu-bench log=$results/gpu-check.log
  local deadline=$((SECONDS + ${HONE_GPU_SECONDS:-570})) failures=0 summary=()
  mkdir -p "$results"
  : >"$log"
  if [[ ! -x $bench || ! -x $tests ]]; then
    note "$programs has no gpu-bench and gpu-tests. Make them with: bench/gpu_check.sh build"
    return 1
  fi
  export HONE_STORED_FILES=$programs/stored
  find_libraries
  note "Driver: $(timeout 20 nvidia-smi --query-gpu=driver_version,name --format=csv,noheader 2>/dev/null || echo none)"
  note "Settings that change cuBLAS's arithmetic: $(env | grep -E '^(NVIDIA_TF32|CUBLAS_EMULAT)' || echo none)"
  run_steps
  note "$(printf '%s\n' "--- summary" "${summary[@]}")"
  note "$failures steps failed. The log is $log."
  ((failures == 0))
}

if [[ ${1:-} == build ]]; then
  build_programs "${@:2}"
elif [[ ${1:-} == run ]]; then
  run_programs "${@:2}"
elif [[ -e ${1:-}/Eigen/Core && -e ${1:-}/doctest/doctest.h ]]; then
  build_programs -DHONE_HEADERS="$(realpath "$1")" "${@:2}"
  run_programs
else
  sed -n '2,9s/^# \?//p' "$0" >&2
  exit 2
fi

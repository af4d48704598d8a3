# shellcheck shell=bash
# Shared by the project's scripts: installs packages, and builds. Source it from the project's root.

# shellcheck disable=SC2034  # Read by the scripts that source this file.
{
  library_packages=(g++ cmake make libeigen3-dev nlohmann-json3-dev)
  example_packages=(libcli11-dev libcsv-dev zlib1g-dev)
  test_packages=(ninja-build doctest-dev libmpfr-dev libgmp-dev liblapacke-dev liblapack-test liblapack64-dev gfortran python3-numpy python3-scipy dataset-fashion-mnist)
  python_packages=(python3-dev python3-venv ninja-build git)
  benchmark_packages=(libbenchmark-dev libcsv-dev zlib1g-dev dataset-fashion-mnist)
  clang_packages=(clang libclang-rt-dev libomp-dev)
  libcxx_packages=(clang-16 libc++-16-dev libc++abi-16-dev)
  lapack_host_packages=(r-base-core octave)
  cuda_packages=(libboost-context-dev)
  mpi_packages=(libopenmpi-dev libscalapack-openmpi-dev)
  aarch64_packages=(g++-aarch64-linux-gnu qemu-user)
}

# Installs those of the given Debian packages that are missing. On other systems CMake fetches them.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: using the installed compiler and CMake, which fetches missing libraries."
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
  fi
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; }; then
    echo "Could not install them. Carrying on: CMake fetches the libraries that it cannot find." >&2
  fi
}

# Usage: install_from_conda_forge FOLDER PACKAGE... Fails if there is no tool to do it with.
install_from_conda_forge() {
  local tool
  tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  echo "Installing from conda-forge into $1: ${*:2}"
  "$tool" create --yes --quiet --prefix "$PWD/$1" --override-channels -c conda-forge "${@:2}"
}

# Prints the path of conda-forge's OpenBLAS, which is years newer than a distribution's and knows recent
# processors. Prints nothing if only the system's can be had.
fastest_lapack() {
  local library=$PWD/build/openblas/lib/libopenblas.so.0
  if [[ -e $library ]] || install_from_conda_forge build/openblas libopenblas >&2; then
    echo "$library"
  else
    echo "WARNING: without micromamba, mamba or conda, the peer is the system's LAPACK." >&2
    echo "It may be slower than the best, which would flatter hone." >&2
    install_packages libopenblas-dev >&2
  fi
}

# Prints the path of conda-forge's MKL. Fails if it cannot be had.
intel_lapack() {
  if [[ ! -d build/mkl ]]; then
    install_from_conda_forge build/mkl mkl >&2 || return 1
  fi
  local libraries=("$PWD"/build/mkl/lib/libmkl_rt.so*)
  echo "${libraries[0]}"
}

# Prints the path of a Python that has PyTorch, safetensors and scikit-learn: HONE_TORCH_PYTHON, or conda-forge's.
python_with_torch() {
  local python=${HONE_TORCH_PYTHON:-$PWD/build/pytorch/bin/python}
  if ! command -v "$python" >/dev/null && ! install_from_conda_forge build/pytorch pytorch-cpu safetensors numpy packaging scikit-learn >&2; then
    echo "Without micromamba, mamba or conda, set HONE_TORCH_PYTHON." >&2
    return 1
  fi
  echo "$python"
}

# Usage: install_wheel FOLDER [PACKAGE...]. Builds hone's wheel, has auditwheel put the OpenMP library
# into it, and installs it in a new virtual environment there.
install_wheel() {
  install_packages "${library_packages[@]}" "${python_packages[@]}"
  python3 -m venv --clear "$1"
  # By the name that CMake gives the compiler, so that ccache knows the objects.
  CXX=${CXX:-c++} "$1/bin/pip" wheel --quiet --no-deps --wheel-dir "$1" .
  "$1/bin/pip" install --quiet auditwheel patchelf
  PATH=$1/bin:$PATH auditwheel repair --wheel-dir "$1/repaired" "$1"/hone-*.whl
  "$1/bin/pip" install --quiet "$1"/repaired/hone-*.whl "${@:2}"
}

# The same, with the newest Python, SciPy and scikit-learn, and beside PyTorch. That of conda-forge comes
# without gigabytes of CUDA.
install_wheel_with_peers() {
  if [[ ! -x build/python/bin/python3 ]] && ! install_from_conda_forge build/python python=3.13 pytorch-cpu; then
    echo "This needs micromamba, mamba or conda." >&2
    return 1
  fi
  PATH=$PWD/build/python/bin:$PATH install_wheel "$@" numpy==2.5.5 scipy==1.18.1 scikit-learn==1.10.0
  echo "$PWD/build/python/lib/python3.13/site-packages" >"$1/lib/python3.13/site-packages/torch.pth"
}

# Usage: build FOLDER [CMAKE OPTION...]. Builds what the array `targets` names, or everything.
build() {
  local folder=$1
  shift
  cmake -S . -B "$folder" "$@"
  cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "${targets[@]:-all}"
}

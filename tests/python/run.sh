#!/usr/bin/env bash
# Installs the wheel outside the checkout, and runs its tests and mypy. It also runs SciPy's tests
# on hone, and NumPy's and scikit-learn's under the patch.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/setup.sh

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
# SciPy's tests change from one release to the next. The newest needs a newer Python than hone does.
# The PyTorch of conda-forge comes without gigabytes of CUDA.
if [[ ! -x build/python/bin/python3 ]] && ! install_from_conda_forge build/python python=3.13 pytorch-cpu; then
  echo "These tests need micromamba, mamba or conda." >&2
  exit 1
fi
PATH=$PWD/build/python/bin:$PATH install_wheel "$home" numpy==2.5.5 scipy==1.18.1 scikit-learn==1.10.0 pytest==9.2.0 \
  hypothesis safetensors pandas astropy ml_dtypes mypy==2.5.0
echo "$PWD/build/python/lib/python3.13/site-packages" >"$home/lib/python3.13/site-packages/torch.pth"

export PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive
"$home/bin/python" -m pytest -q
"$home/bin/python" tests/python/scipy_suite.py
"$home/bin/python" -m hone --all-sizes --summary -m pytest -q -c /dev/null -p no:cacheprovider -W ignore::pytest.PytestUnknownMarkWarning \
  --pyargs numpy.linalg.tests.test_linalg sklearn.tests.test_kernel_ridge sklearn.linear_model.tests.test_base \
  -k 'Solve or Lstsq or kernel_ridge or linear_regression'
"$home/bin/mypy" src/python/hone bench docs

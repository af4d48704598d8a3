#!/usr/bin/env bash
# Installs the wheel outside the checkout, and runs its tests and mypy. It also runs SciPy's tests
# on hone, and NumPy's and scikit-learn's under the patch.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/setup.sh

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
install_wheel_with_peers "$home" pytest==9.2.0 hypothesis safetensors pandas astropy ml_dtypes mypy==2.5.0

export PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive
"$home/bin/python" -m pytest -q
"$home/bin/python" tests/python/scipy_suite.py
"$home/bin/python" -m hone --all-sizes --summary -m pytest -q -c /dev/null -p no:cacheprovider -W ignore::pytest.PytestUnknownMarkWarning \
  --pyargs numpy.linalg.tests.test_linalg sklearn.tests.test_kernel_ridge sklearn.linear_model.tests.test_base \
  -k 'Solve or Lstsq or kernel_ridge or linear_regression'
"$home/bin/mypy" src/python/hone bench docs

#!/usr/bin/env bash
# Installs the wheel outside the checkout, and runs its tests, SciPy's tests and mypy.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/setup.sh

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
# SciPy's tests change from one release to the next. The newest needs a newer Python than hone does.
if [[ ! -x build/python/bin/python3 ]] && ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
  install_from_conda_forge build/python python=3.13
fi
PATH=$PWD/build/python/bin:$PATH install_wheel "$home" numpy==2.5.5 scipy==1.18.1 scikit-learn==1.10.0 pytest==9.2.0 \
  hypothesis safetensors pandas astropy ml_dtypes mypy==2.5.0

export PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive
"$home/bin/python" -m pytest -q
"$home/bin/python" tests/python/scipy_suite.py
"$home/bin/mypy" src/python/hone bench docs

#!/usr/bin/env bash
# Installs the wheel outside the checkout, and runs its tests, SciPy's tests and mypy.
set -euo pipefail
cd "$(dirname "$0")/../.."
source cmake/setup.sh

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
# SciPy's tests change from one release to the next.
install_wheel "$home" numpy==2.4.6 scipy==1.17.1 scikit-learn==1.9.1 pytest==9.2.0 hypothesis safetensors mypy==2.5.0

export PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive
"$home/bin/python" -m pytest -q
"$home/bin/python" tests/python/scipy_suite.py
"$home/bin/mypy" src/python/hone bench docs

#!/usr/bin/env bash
# Races hone-train against PyTorch, and measures accuracy and inference. Run nothing else meanwhile.
# HONE_TORCH_PYTHON may name a Python that has torch, safetensors and scikit-learn.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

python=$(python_with_torch)
install_packages "${library_packages[@]}" "${example_packages[@]}" dataset-fashion-mnist
targets=(hone-train)
build build/examples -DHONE_BUILD_TESTS=OFF -DHONE_BUILD_CUDA=OFF -DHONE_BUILD_MPI=OFF

echo "Training. It takes about twenty minutes on two cores."
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$python" bench/train.py build/examples/bin/hone-train
"$python" bench/inference.py build/examples/bin/hone-train

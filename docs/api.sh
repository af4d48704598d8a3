#!/usr/bin/env bash
# Makes the API reference from the headers' comments. It fails if a public name has none.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

install_packages doxygen python3
mkdir -p build
doxygen docs/Doxyfile
echo "Open build/api/index.html"

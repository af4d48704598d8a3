#!/usr/bin/env bash
# Draws the plots in docs/, from the last whole run of bench/run.sh and from two runs of its own.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

folder=build/bench
if [[ ! -e $folder/table.json ]]; then
  bench/run.sh
fi
install_packages python3-matplotlib
for subject in histories map; do
  "$folder/bin/hone-survey" "$subject" >"$folder/$subject.csv"
done
/usr/bin/python3 bench/plots.py "$folder" docs

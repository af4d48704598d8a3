#!/usr/bin/env bash
# Usage: flags.sh HONE_SOLVE HONE_TRAIN, in a folder that may be written to.
set -euxo pipefail

exits_with() {
  local status=0
  "${@:2}" || status=$?
  [[ $status == "$1" ]]
}

printf 'p;q\n4,0;1\n1;3,0\n' >a.csv
printf 'b\n6\n7\n' >b.csv
printf '1 2\n2 4\n' >singular.txt
"$1" a.csv b.csv --decimal comma --header-rows 1 --method cholesky --precision fp16 --accuracy full \
  --device cpu --model h100 --no-fallback --threads 2 --out x.mtx --compare --json >report.json
for key in status method precision steps backward_error componentwise_error forward_error condition \
  rank shift seconds attempts kernel native flop_share ending history rows cols right_hand_sides threads; do
  grep -q "\"$key\":" report.json
done
[[ $(tail -n 2 x.mtx | xargs) == "1 2" ]]
exits_with 1 "$1" singular.txt --method lu
exits_with 2 "$1" missing.mtx

for _ in 1 2 3 4; do
  printf '0,0,0\n1,0,1\n1,1,0\n0,1,1\n'
done >xor.csv
train=("$2" --data xor.csv --test-data xor.csv --label-column 1 --decimal point --header-rows 0
  --layers "16,16" --activation tanh --precision fp16 --weights master --loss-scale 64 --recompute
  --optimizer adam --lr 0.05 --schedule linear --warmup 2 --weight-decay 0.0001 --clip 10 --epochs 100
  --batch 8 --accumulate 2 --seed 1 --device cpu --threads 1 --send-as fp32 --histogram --json)
"${train[@]}" --save xor-run.safetensors --stop-after 20 >stopped.json || [[ $? == 1 ]]
"${train[@]}" --resume xor-run.safetensors >finished.json
grep -Eq '"status": ?"finished"' finished.json
grep -Eq '"test_accuracy": ?1' finished.json

#!/usr/bin/env bash
# One solve of order 200,000 on 16 nodes: sbatch examples/solve.slurm path/to/hone-mpi-solve
# A and its FP32 factors take 12 n² bytes, which is 30 GB on each node.
#SBATCH --job-name=hone
#SBATCH --nodes=16
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=00:30:00
set -euo pipefail

# hone's threads and the BLAS's take turns on the same cores.
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "${1:?give the path of hone-mpi-solve}" \
  --size 200000 --grid 8x16 --block 256 --threads "$SLURM_CPUS_PER_TASK" --json

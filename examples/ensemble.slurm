#!/usr/bin/env bash
# Submit this until the chain is complete; each job resumes it, and the last one finds t0 and w0.
#SBATCH --job-name=ensemble
#SBATCH --ntasks=4
#SBATCH --gpus-per-node=4
#SBATCH --time=12:00:00
#SBATCH --dependency=singleton
#SBATCH --signal=USR1@300
set -euo pipefail

# Five minutes before the limit, Slurm's signal makes the chain save and stop.
srun latke hmc --config ensemble.toml

if [[ -e b6.0_16x32/config.2300.h5 ]]; then
  srun latke flow b6.0_16x32/config.*.h5 --time 4 --json >b6.0_16x32/flow.jsonl
fi

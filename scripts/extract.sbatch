#!/usr/bin/env bash
# Extracts a corpus in N shards, one for each task of a Slurm job array:
#
#   sbatch --array=1-N scripts/extract.sbatch N CORPUS FOLDER [flags of `sonolex extract`]
#
# The shards become FOLDER/shard-1 to FOLDER/shard-N. To resume tasks that failed or ran out of
# time, submit the same line again: finished shards are only checked. Flags given to sbatch
# override those below. SONOLEX names the program, if it is not on the PATH.
#
# Give sbatch --mem or --mem-per-cpu, as your cluster wants it. Neither is set here, since Slurm
# refuses a job that has both.
#
#SBATCH --job-name=sonolex-extract
#SBATCH --output=sonolex-extract-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --cpus-per-task=4
#SBATCH --time=1:00:00
#SBATCH --requeue
set -euo pipefail

if [ $# -lt 3 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=1-N extract.sbatch N CORPUS FOLDER [flags of sonolex extract]" >&2
    exit 2
fi
exec "${SONOLEX:-sonolex}" extract "$2" --shard "$SLURM_ARRAY_TASK_ID/$1" \
    --out "$3/shard-$SLURM_ARRAY_TASK_ID" --threads "${SLURM_CPUS_PER_TASK:-1}" "${@:4}"

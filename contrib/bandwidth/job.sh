#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Measures what placement is worth on one host. Give it a task for each NUMA node:
#
#     sbatch -n8 -c16 job.sh
#
#SBATCH --job-name=snuma-bandwidth --nodes=1 --exclusive --mem=0 --time=5
#SBATCH --numa-scope=numa --numa-dist=balance
set -euo pipefail

mib=${SNUMA_BANDWIDTH_MIB:-256}

# measure TITLE SRUN-OPTION...
measure() {
	srun "${@:2}" snuma-bandwidth "$mib" |
		awk -v title="$1" '{ sum += $1 } END { printf "%-10s %9.1f GB/s\n", title, sum }'
}

# Each task takes its memory from the node of the task half the host away.
# shellcheck disable=SC2016 # each task expands its own
mapfile -t nodes < <(srun sh -c 'echo "$SLURM_PROCID $SNUMA_MEMS"' | sort -n | cut -d' ' -f2)
half=$((${#nodes[@]} / 2))
far=$(IFS=, && echo "${nodes[*]:half},${nodes[*]:0:half}")

measure local
measure interleave --numa-mem=interleave
measure remote "--mem-bind=map_mem:${far%,}"
measure unbound --cpu-bind=none

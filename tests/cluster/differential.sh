#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Seeded streams of plain jobs on unlike hosts. The spy (tests/spy.h) puts every
# decision to stock cons_tres too, and the harness fails a test on any difference.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='
GresTypes=gpu
Licenses=tool:3
NodeName=n[1-2] Features=new Gres=gpu:4
NodeName=n3 CoreSpecCount=2 MemSpecLimit=1000
NodeName=n4 Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=20000
NodeName=n5 CPUs=16 Weight=5
PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE
PartitionName=spread Nodes=ALL LLN=YES'
[[ ${SNUMA_SANDBOX:-} ]] || export SNUMA_SPY=compare
cluster --nodes 6 --topology 'package:2 group:2 [numa(memory=8589934592)] l3:2 core:2 pu:2' \
	--gres-conf <(echo 'NodeName=n[1-2] Name=gpu File=/dev/null,/dev/zero,/dev/full,/dev/random')

JOBS=${SNUMA_JOBS:-250}

# maybe PERCENT CHOICE...: adds one of the choices to options.
maybe() {
	local at=$((RANDOM % ($# - 1) + 2))
	((RANDOM % 100 >= $1)) || options+=("${!at}")
}

# --spread-job is left out: with --gpus it crashes stock 24.11's controller.
draw() {
	options=("--time=$((RANDOM % 50 + 5))")
	maybe 70 -n1 -n2 -n3 -n4 -n5 -n8 -n13 -n32 -n50
	maybe 60 -c1 -c2 -c3 -c4 -c5 -c8 -c17
	maybe 30 -N1 -N1 -N2 -N3 -N1-3
	maybe 12 --ntasks-per-node={1,2,3,8}
	maybe 70 --mem={0,500,4000,15000,30000} --mem-per-cpu={100,700,1500,4000}
	maybe 12 --exclusive --exclusive=user -pwhole
	maybe 15 --hint=nomultithread --threads-per-core={1,2} --ntasks-per-core={1,2}
	maybe 15 --gres=gpu:{1,2,4} --gpus-per-task=1 --gpus={1,3}
	maybe 15 -wn1 -wn4 '-wn[2-3]' -xn1 -Cnew
	maybe 12 -mcyclic -mblock:block -mplane=2 --overcommit --mincpus=6 -Ltool:2 --ntasks-per-socket=2 \
		--contiguous -pspread
}

# Jobs start if they can, the rest are asked when they could, and some end.
stream() {
	local running=() output job started=0 compared
	compared=$(od -An -j32 -N8 -td8 "$SNUMA_SANDBOX/spy")
	RANDOM=$((${SNUMA_SEED:-0} + $1))
	for ((job = 0; job < JOBS; job++)); do
		draw
		if output=$(salloc --no-shell --immediate "${options[@]}" 2>&1); then
			running+=("$(sed -n 's/.*Granted job allocation //p' <<<"$output")")
			((++started))
		else
			sbatch --test-only "${options[@]}" --wrap true &>/dev/null || true
		fi
		if ((${#running[@]} > 4 && RANDOM % 100 < 55)); then
			output=$((RANDOM % ${#running[@]}))
			scancel "${running[output]}"
			running=("${running[@]::output}" "${running[@]:output+1}")
		fi
	done
	((started > JOBS / 4 && started < JOBS * 9 / 10))
	(($(od -An -j32 -N8 -td8 "$SNUMA_SANDBOX/spy") > compared + JOBS))
}

with() {
	set_slurm "${@:2}"
	reconfigure
	stream "$1"
}

test_cores_and_memory() {
	stream 1
}

test_cores_of_a_host_where_a_job_has_no_task_stay_held() {
	job=$(hold -n3 -c2 -N1-3 -x 'n[1-3]' -m plane=2 --mem-per-cpu=100)
	has "$(scontrol -d show job "$job")" 'Mem=0'
	for host in $(scontrol show hostnames "$(field "$job" nodelist)"); do
		must_wait -N1 -w "$host" -n "$(sinfo -h -n "$host" -p main -o %c)" --mem=100
	done
}

test_cores_alone() {
	with 2 SelectTypeParameters=CR_Core
}

test_cpus_and_memory() {
	with 3 SelectTypeParameters=CR_CPU_Memory
}

test_cpus_alone() {
	with 4 SelectTypeParameters=CR_CPU
}

test_sockets_and_memory() {
	with 5 SelectTypeParameters=CR_Socket_Memory AllowSpecResourcesUsage=YES
}

test_one_task_on_each_core() {
	with 6 SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE,CR_Pack_Nodes
}

test_a_switch_tree_and_a_reservation_of_cores() {
	configure topology.conf 'SwitchName=a Nodes=n[1-3]' 'SwitchName=b Nodes=n[4-6]' 'SwitchName=top Switches=a,b'
	scontrol create reservation ReservationName=kept Users=daemon StartTime=now Duration=600 Nodes=n2 CoreCnt=5
	with 7 TopologyPlugin=topology/tree
	scontrol delete ReservationName=kept
}

run_tests

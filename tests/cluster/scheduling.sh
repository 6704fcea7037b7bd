#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Hard and plain jobs under Slurm's own features. Hosts have 2 sockets x 2 NUMA
# nodes (8 GiB) x 4 cores x 2 threads, and node n has CPUs 8n to 8n + 7.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='
DefMemPerCPU=100
GresTypes=gpu
Licenses=tool:1
MaxNodeCount=8
NodeName=n1 Gres=gpu:2
NodeName=n2 Features=big
NodeName=n3 CoreSpecCount=2 MemSpecLimit=24000 Weight=9
PartitionName=main Nodes=n[1-3] Default=YES
PartitionName=low Nodes=n1 PriorityTier=0 PreemptMode=CANCEL
PartitionName=paused Nodes=n1 PriorityTier=0 PreemptMode=OFF
PartitionName=shared Nodes=n1 OverSubscribe=FORCE:2
PartitionName=spread Nodes=n[1-2] LLN=YES
PartitionName=all Nodes=ALL'
cluster --nodes 3 --topology 'package:2 group:2 [numa(memory=8589934592)] l3:1 core:4 pu:2' \
	--gres-conf <(printf 'NodeName=n1 Name=gpu File=%s\n' '/dev/null Cores=0-7' '/dev/zero Cores=8-15')

HARD=(--numa-scope=numa --numa-mem=local)

# kept JOB: each task of the job has CPUs and memory of one node, the same.
kept() {
	local tasks
	tasks=$(planned "$1")
	[[ $tasks ]] || fail "job $1 has no plan"
	awk '{ n = split($3, cpus, /[-,]/); for (i = 1; i <= n; i++) if (int(cpus[i] / 8) != $4) exit 1 }' <<<"$tasks" ||
		fail "a task leaves its node: $tasks"
}

start_of() {
	SLURM_TIME_FORMAT=%s field "$1" starttime
}

end_of() {
	SLURM_TIME_FORMAT=%s field "$1" endtime
}

has_start() {
	[[ $(start_of "$1") != N/A ]]
}

# On n1, a job on each node leaves one core, and ends after 40, 10, 20 and 30 minutes.
fragment() {
	local minutes
	for minutes in 40 10 20 30; do
		hold -w n1 -c6 -t "$minutes" --numa-scope=numa "$@"
	done
}

test_start_times_respect_numa_limits() {
	mapfile -t blockers < <(fragment)
	forecast() { SLURM_TIME_FORMAT=%s srun --test-only -w n1 "$@" true 2>&1 | grep -oP 'start at \K\d+'; }
	(($(forecast -c8) <= $(date +%s)))
	is "$(forecast -c8 "${HARD[@]}")" "$(end_of "${blockers[1]}")"
	is "$(forecast -N1 -n2 -c8 "${HARD[@]}" -Ltool)" "$(end_of "${blockers[2]}")"


	job=$(batch -w n1 -N1 -n3 -c8 -t5 "${HARD[@]}" true)
	await has_start "$job"
	is "$(start_of "$job")" "$(end_of "${blockers[3]}")"
	scontrol update JobId="${blockers[0]}" TimeLimit=25
	await prints "$(end_of "${blockers[0]}")" start_of "$job"
}

test_backfill_does_not_let_small_jobs_starve_a_hard_one() {
	mapfile -t blockers < <(fragment)
	hard=$(batch -w n1 -c8 -t5 "${HARD[@]}" "$TELL")
	long=$(batch -w n1 -c2 -t60 'sleep 600')
	finish "$(batch -w n1 -c2 -t5 true)"
	in_state "$long" PENDING
	release "${blockers[1]}"
	is "$(finish "$hard")" '0 n1 8-15 1'
}

with_preemption() {
	set_slurm PreemptType=preempt/partition_prio "$@"
	reconfigure
}

test_preemption_takes_only_the_victim_that_frees_a_node() {
	with_preemption PreemptMode=CANCEL
	for options in '' -Ltool; do
		mapfile -t victims < <(fragment -p low)
		job=$(batch -w n1 -c8 "${HARD[@]}" ${options:+"$options"} 'sleep 600')
		await in_state "$job" RUNNING
		kept "$job"
		is "$(squeue -h -p low -t preempted -j "$(IFS=, && echo "${victims[*]}")" | wc -l)" 1
		release "$job" "${victims[@]}"
	done
}

test_preemption_frees_the_memory_of_a_node_and_spares_the_rest() {
	with_preemption PreemptMode=CANCEL
	for _ in 1 2 3; do hold -p paused --mem=5G "${HARD[@]}" >/dev/null; done
	victim=$(hold -p low --mem=5G "${HARD[@]}")
	small=$(hold -p low --mem=100M)
	job=$(batch -w n1 --mem=5G "${HARD[@]}" 'sleep 600')
	await in_state "$job" RUNNING
	is "$(field "$victim" state) $(field "$small" state)" 'PREEMPTED RUNNING'
	is "$(planned "$job" | cut -d' ' -f4)" "$(planned "$victim" | cut -d' ' -f4)"
}

test_a_plain_job_preempts_for_cores_and_not_for_locality() {
	with_preemption PreemptMode=CANCEL
	fragment -p low >/dev/null
	hold -w n1 -c8 >/dev/null
	is "$(squeue -h -p low | wc -l)" 4
	await in_state "$(batch -w n1 -c6 'sleep 600')" RUNNING
	is "$(squeue -h -p low | wc -l)" 3
}

test_a_suspended_job_frees_its_cores_and_keeps_its_memory() {
	job=$(hold -w n1 -n4 -c8 --mem=24G "${HARD[@]}")
	scontrol suspend "$job"
	must_wait -w n1 --mem=4G "${HARD[@]}"
	other=$(hold -w n1 -n4 -c8 --mem=4G "${HARD[@]}")
	kept "$other"
	release "$other"
	scontrol resume "$job"
	must_wait -w n1 --mem=100M
}

test_preemption_by_suspension_shares_cores_and_not_memory() {
	configure slurm.conf "$(sed 's/PreemptMode=CANCEL/PreemptMode=SUSPEND/' "$SLURM_CONF")"
	with_preemption PreemptMode=SUSPEND,GANG
	victim=$(hold -p low -n4 -c8 --mem=20G "${HARD[@]}")
	must_wait -w n1 -c8 --mem=6G "${HARD[@]}"
	kept "$(hold -w n1 -n4 -c6 --mem=4G "${HARD[@]}")"
	await in_state "$victim" SUSPENDED
}

test_oversubscribed_jobs_share_cores_and_keep_their_memory() {
	for _ in 1 2; do kept "$(hold -p shared -n4 -c8 --mem=12G "${HARD[@]}")"; done
	must_wait -p shared -c8 --mem=100M "${HARD[@]}"
	must_wait -w n1 --mem=100M
	squeue -h -o %i | xargs scancel
	await queue_is_empty
	hold -p shared -n4 -c8 --mem=24G "${HARD[@]}" >/dev/null
	must_wait -p shared -c8 --mem=4G "${HARD[@]}"
}

test_reserved_cores_are_kept_from_others_and_used_by_their_own() {
	scontrol create reservation ReservationName=r Users="$(id -un)" StartTime=now Duration=60 Nodes=n1 CoreCnt=6
	outside=$(hold -w n1 -n2 -c8 "${HARD[@]}")
	kept "$outside"
	must_wait -w n1 -c8 "${HARD[@]}"
	inside=$(hold --reservation=r -c4 "${HARD[@]}")
	kept "$inside"
	release "$inside"
	scontrol delete ReservationName=r
}

test_specialised_cores_and_memory_are_not_given_out() {
	is "$(snuma nodes --json n3 | jq '.hosts[0].cores')" 14
	job=$(hold -w n3 -n2 -c8 "${HARD[@]}")
	kept "$job"
	must_wait -w n3 -c8 "${HARD[@]}"
	must_wait -w n3 --mem=7500M "${HARD[@]}"
	is "$(bound --jobid="$job" -n2 -c8)" "$(planned "$job")"
}

test_weights_features_and_lists_of_hosts_choose_the_host() {
	host_for() { field "$(hold -c6 "${HARD[@]}" "$@")" nodelist; }
	is "$(host_for -C big)" n2
	is "$(host_for -x 'n[1-2]')" n3
	is "$(host_for -x n2)" n1
	is "$(host_for -p spread) $(host_for -p spread)" 'n1 n2'
	scontrol update NodeName=n3 Weight=0
	is "$(host_for)" n3
	scontrol update NodeName=n3 Weight=9
	is "$(host_for -n3 -N2-3)" 'n[1-3]'
}

test_a_host_that_is_named_need_not_be_the_only_one() {
	is "$(field "$(hold -w n2 -n5 -c6 "${HARD[@]}")" nodelist)" 'n[1-2]'
}

test_a_licence_holds_a_hard_job_back() {
	fragment | tail -n 1 >last
	release "$(<last)"
	job=$(hold -w n1 -c8 -Ltool "${HARD[@]}")
	kept "$job"
	refused 'icenses' salloc --no-shell --immediate -Ltool "${HARD[@]}"
}

test_gpu_jobs_are_placed_and_stay_beside_their_gpus() {
	hold -w n1 -c6 >/dev/null
	for _ in 1 2; do
		job=$(hold --gres=gpu:1 --gres-flags=enforce-binding -c8 "${HARD[@]}")
		kept "$job"
		is "$(srun --jobid="$job" sh -c 'echo $((SNUMA_MEMS / 2 == SLURM_STEP_GPUS))')" 1
	done
	must_wait --gres=gpu:1 "${HARD[@]}"
	release "$job"
	kept "$(hold --gpus-per-task=1 -n1 -c8 "${HARD[@]}")"
}

test_hard_options_hold_with_slurms_own() {
	hold -w n1 -c2 >/dev/null
	hold -w n2 -c2 >/dev/null
	while read -ra options; do
		job=$(hold "${HARD[@]}" -x n3 "${options[@]}")
		kept "$job"
		is "$(bound --jobid="$job" "${options[@]}" </dev/null | cut -d' ' -f2- | sort -u)" \
			"$(planned "$job" | cut -d' ' -f2- | sort -u)"
		release "$job"
	done <<-'END'
		-N2 --ntasks-per-node=3 -c6
		-N1 -n3 -c3 --hint=nomultithread
		-N1 -n3 -c3 --threads-per-core=1
		-N1 -n4 -c3 --ntasks-per-core=1
		-N2 -n4 -c6 -m cyclic
		-N2 -n4 -c6 -m plane=2
		-N2 -n4 -c6 --contiguous
		-N1 -n3 -c6 --mincpus=20
	END
	is "$(bound -N1 -n4 --overcommit "${HARD[@]}" | cut -d' ' -f3,4 | xargs)" '2 0 3 0 2 0 3 0'
	kept "$(hold -N1 -n2 -c6 --ntasks-per-socket=1 "${HARD[@]}")"
}

test_a_whole_host_with_all_its_memory() {
	job=$(hold -w n1 --exclusive --mem=0 -n4 -c8 --numa-scope=numa)
	is "$(bound --jobid="$job" -n4 -c8 | cut -d' ' -f3 | xargs)" '0-7 8-15 16-23 24-31'
	must_wait -w n1
}

test_every_kind_of_consumable_resource() {
	for parameters in CR_Core CR_CPU CR_CPU_Memory CR_Socket CR_Socket_Memory; do
		set_slurm "SelectTypeParameters=$parameters" AllowSpecResourcesUsage=YES
		reconfigure
		hold -w n2 -c3 >/dev/null
		job=$(hold -w n2 -n2 -c6 --mem=12G "${HARD[@]}")
		kept "$job"
		is "$(bound --jobid="$job" -n2 -c6)" "$(planned "$job")"
		must_wait -w n2 -n3 -c2 --mem=18G "${HARD[@]}"
		check_books
		squeue -h -o %i | xargs scancel
		await queue_is_empty
	done
}

in_topology() {
	configure topology.conf "${@:2}"
	set_slurm "TopologyPlugin=topology/$1"
	reconfigure
	fragment >/dev/null
	job=$(hold -N2 -n2 -c8 "${HARD[@]}")
	kept "$job"
	is "$(field "$job" nodelist)" 'n[2-3]'
}

test_a_switch_tree() {
	in_topology tree 'SwitchName=a Nodes=n[1-2]' 'SwitchName=b Nodes=n3' 'SwitchName=top Switches=a,b'
}

test_blocks() {
	in_topology block 'BlockName=a Nodes=n1' 'BlockName=b Nodes=n[2-3]' BlockSizes=1,2
}

test_each_task_of_an_array_has_its_own_plan() {
	array=$(batch --array=1-6 -w n1 -c6 "${HARD[@]}" 'echo $SNUMA_MEMS >>nodes; until [ -e go ]; do sleep 0.1; done')
	await awk 'END { exit NR != 4 }' nodes 2>/dev/null
	is "$(sort nodes | xargs)" '0 1 2 3'
	in_state "${array}_5" PENDING
	touch go
	await queue_is_empty
	is "$(grep -cx '[0-3]' nodes)" 6
}

test_a_requeued_job_is_planned_anew() {
	job=$(batch -w n1 -c6 --open-mode=append "${HARD[@]}" "$TELL; sleep 600")
	await test -s "$job.out"
	scontrol requeuehold "$job"
	await prints '' sinfo -h -t completing -o %N
	hold -w n1 -c6 >/dev/null
	sleep 2 # Slurm revokes the job's credentials to the second
	scontrol release "$job"
	scontrol update JobId="$job" StartTime=now
	await grep -q 8-13 "$job.out"
	is "$(planned "$job")" '0 n1 8-13 1'
	is "$(scontrol show job "$job" | grep -o 'snuma1{' | wc -l)" 1
}

test_a_job_that_shrinks_gives_back_a_host() {
	job=$(hold -w 'n[1-2]' -N2 -n8 -c8 "${HARD[@]}")
	scontrol update JobId="$job" NodeList=n2
	await prints '' sinfo -h -t completing -o %N
	kept "$(hold -w n1 -n4 -c8 "${HARD[@]}")"
	must_wait -w n2
	is "$(bound --jobid="$job" -N1 -n4 -c8 | cut -d' ' -f2-)" "$(planned "$job" | cut -d' ' -f2-)"
}

test_a_pending_job_can_be_changed_but_not_beyond_hope() {
	job=$(batch --hold -c2 "${HARD[@]}" 'sleep 600')
	refused 'largest NUMA node' scontrol update JobId="$job" CPUsPerTask=10
	scontrol update JobId="$job" CPUsPerTask=6 MinCPUsNode=6 NumCPUs=6 Partition=spread
	scontrol release "$job"
	await in_state "$job" RUNNING
	is "$(planned "$job")" '0 n1 0-5 0'
}

test_a_job_of_several_partitions_starts_in_the_one_that_suits() {
	fragment >/dev/null
	job=$(batch -p paused,main -c8 "${HARD[@]}" 'sleep 600')
	await in_state "$job" RUNNING
	kept "$job"
	is "$(field "$job" nodelist)" n2
}

test_overlapping_steps_keep_the_slots() {
	job=$(hold -N1 -n2 -c6 "${HARD[@]}")
	srun --jobid="$job" -n2 -c6 sh -c 'touch started; sleep 600' &
	await test -e started
	is "$(bound --jobid="$job" --overlap -n2 -c6)" "$(planned "$job")"
}

test_a_dynamic_host_joins_and_leaves() {
	local port=$(($(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF") + 9))
	held=$(hold -w n1 -c8 "${HARD[@]}")
	mkdir "$SNUMA_SANDBOX/spool/d1"
	HWLOC_XMLFILE=$SNUMA_SANDBOX/hardware.xml slurmd -D -Z -N d1 --conf "Port=$port RealMemory=32000" &>/dev/null &
	await prints d1 sinfo -h -n d1 -t idle -o %N
	scontrol update NodeName=d1 NodeAddr=127.0.0.1
	job=$(hold -p all -w d1 -n2 -c6 "${HARD[@]}")
	kept "$job"
	release "$job"
	kill $!
	scontrol delete NodeName=d1
	must_wait -w n1 -N1 -n4 -c8 "${HARD[@]}"
	kept "$held"
}

run_tests

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A recorded host whose NUMA nodes 0 to 3 have GPUs 4-5, 2-3, 6-7 and 0-1. Links
# to /dev/null stand in for the devices.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

if [[ ! -d ${SNUMA_DATA:-} ]]; then
	echo "skip: GPUs of a recorded machine, as SNUMA_DATA is not set"
	exit 0
fi
devices=${TMPDIR:-/tmp}/snuma-gpus.$UID
mkdir -p "$devices"
for gpu in {0..7}; do
	ln -sf /dev/null "$devices/gpu$gpu"
done
slurm_conf='GresTypes=gpu
DefMemPerCPU=100
NodeName=n[1-2] Gres=gpu:mi250:8'
cluster --nodes 2 --topology "$SNUMA_DATA/topologies/epyc-trento-nps4-8gpu.xml" \
	--gres-conf <(echo "Name=gpu Type=mi250 File=$devices/gpu[0-7]")

# "HOST NODE GPUS" of each task, with the GPUs that Slurm shows it.
seen() {
	timeout "$PATIENCE" srun "$@" sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME $SNUMA_MEMS $ROCR_VISIBLE_DEVICES' |
		sort -n | cut -d' ' -f2-
}

# are_near TASKS SRUN-OPTION...: so many tasks run, and see only GPUs of their node.
are_near() {
	local lines
	lines=$(seen "${@:2}")
	is "$(grep -cE ' (0 [45,]+|1 [23,]+|2 [67,]+|3 [01,]+)$' <<<"$lines") of $(wc -l <<<"$lines")" "$1 of $1" ||
		fail "$lines"
}

test_each_task_sees_a_gpu_of_its_own_node() {
	is "$(seen -N1 -n8 -c16 --gpus-per-task=1 --numa-near=gpu | cut -d' ' -f2- | xargs -d'\n')" \
		'0 4 0 5 1 2 1 3 2 6 2 7 3 0 3 1'
	await queue_is_empty
	are_near 6 -N2 -n6 -c4 --gpus-per-task=2 --numa-near=gpu --numa-mem=local
	await queue_is_empty
	are_near 3 -N1 -n3 -c3 --gpus-per-task=mi250:1 --numa-near=gpu --numa-dist=balance
}

test_gpus_of_a_host_are_shared_out_among_its_tasks() {
	are_near 8 -N2 --ntasks-per-node=4 -c8 --gpus-per-node=4 --numa-near=gpu
	await queue_is_empty
	is "$(seen -N1 -n6 -c8 --gres=gpu:2 --numa-near=gpu --numa-dist=balance | uniq -c | awk '{ print $1 }' | xargs)" '3 3'
	await queue_is_empty
	are_near 7 -N1 -n7 -c8 --gpus=3 --numa-near=gpu
	await queue_is_empty
	is "$(seen -n1 -c2 --gpus-per-node=2 --numa-near=gpu)" 'n1 0 4,5'
}

test_a_batch_job_and_its_steps_agree_with_snuma_job() {
	job=$(batch -N1 -n4 -c8 --gpus-per-task=1 --numa-near=gpu --numa-dist=balance \
		"srun sh -c 'echo \$SLURM_PROCID \$SNUMA_GPUS \$ROCR_VISIBLE_DEVICES' | sort")
	is "$(finish "$job")" "$(snuma job --json "$job" | jq -r '.jobs[0].hosts[0].tasks[] | "\(.task) \(.gpus) \(.gpus)"')"
	job=$(hold -N1 -n4 -c8 --gpus-per-task=1 --numa-near=gpu --numa-dist=balance)
	are_near 2 --jobid="$job" -n2 -c4 --gpus-per-task=1
	is "$(seen --jobid="$job" -n4 -c8 --gpus-per-task=1 --gpu-bind=none | cut -d' ' -f3 | uniq)" 0,2,4,6
	refused '--gpu-bind or -m contradicts it' srun --jobid="$job" -n4 --gpus-per-task=1 --gpu-bind=map_gpu:0,2,4,6 true
}

test_a_whole_host_keeps_tasks_beside_their_gpus() {
	are_near 4 -N1 -n4 -c8 --exclusive --gpus-per-task=1 --numa-near=gpu
	await queue_is_empty
	are_near 8 -N1 -n8 -c16 --exclusive --gpus-per-node=8 --numa-near=gpu
}

test_a_near_job_waits_for_a_gpu_with_free_cores_beside_it() {
	hold -w n1 -n3 -c2 --gpus-per-task=2 --numa-near=gpu >/dev/null
	blocker=$(hold -w n1 --numa-cpus=numa)
	must_wait -w n1 --gpus-per-task=1 -n1 --numa-near=gpu
	release "$(hold -w n1 --gpus-per-task=1 -n1)"
	job=$(batch -w n1 --gpus-per-task=1 -n1 --numa-near=gpu 'echo $SNUMA_MEMS $ROCR_VISIBLE_DEVICES')
	await has_output 'no room for --numa-near=gpu' snuma why "$job"
	release "$blocker"
	is "$(finish "$job")" '3 0'
}

test_plain_gpu_jobs_are_near_whenever_that_is_free() {
	hold -w n1 --numa-cpus=numa >/dev/null
	for _ in 1 2 3; do
		are_near 2 --jobid="$(hold -w n1 -n2 -c8 --gpus-per-task=1)" -n2 -c8 --gpus-per-task=1
	done
	is "$(seen -w n1 -c2 --gres=gpu:1)" 'n1 1 4'
	# Such a job's tasks go on seeing all its GPUs.
	is "$(seen -w n2 -n2 -c8 --gres=gpu:2 | cut -d' ' -f3 | uniq)" 4,5
}

test_a_site_pairs_gpus_with_l3s() {
	configure numa.conf Audit=yes 'NodeName=n[1-2] GpuL3=6,7,2,3,1,0,4,5'
	reconfigure
	for near in --numa-near=gpu:l3 --numa-near=gpu --comment=plain; do
		is "$(srun -N1 -n8 -c4 --gpus-per-task=1 $near sh -c 'echo ${SNUMA_CPUS%%-*} $ROCR_VISIBLE_DEVICES' | sort -n | xargs)" \
			'0 5 8 4 16 2 24 3 32 6 40 7 48 0 56 1'
		await queue_is_empty
	done
}

test_near_needs_gpus_and_works_for_adapters() {
	refused 'give --gpus-per-task or --gpus-per-node' srun --numa-near=gpu true
	refused 'a task needs 40 CPUs, and the largest NUMA node' srun -c40 --gres=gpu:1 --numa-near=gpu true
	are_near 2 -N1 -n2 -c2 --gpus-per-task=1 --numa-near=gpu,nic
	has "$(snuma nodes n1)" 'GPU 4-5  NIC'
}

run_tests

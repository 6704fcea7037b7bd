#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a real kernel says of each task: 4 NUMA nodes x 2 cores x 2 threads.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='PartitionName=stock Nodes=n1
PrologFlags=contain
LaunchParameters=use_interactive_step'
numa_conf='PartitionName=stock Mode=off'
cluster --guest

witness=$SNUMA_BUILD/guest-witness
PATIENCE=180

# seen JOB OPTION...: "RANK CPUS ALLOWED POLICY PAGES" for each task of a step.
seen() {
	srun --jobid="$1" "${@:2}" "$witness" 4 | sort -n
}

start() {
	salloc --no-shell "$@" 2>&1 | sed -n 's/.*Granted job allocation //p'
}

test_the_script_and_its_tasks_are_where_the_plan_says() {
	job=$(batch -n4 -c2 --mem-per-cpu=40M --numa-scope=numa --numa-mem=local --numa-dist=balance \
		"$witness 4 | cut -d' ' -f2-4; srun $witness 4 | sort")
	is "$(finish "$job")" '0-1,4-5,8-9,12-13 0-3 default
0 0-1 0-3 prefer:0 0
1 4-5 0-3 prefer:1 1
2 8-9 0-3 prefer:2 2
3 12-13 0-3 prefer:3 3'
}

test_every_task_has_exactly_what_snuma_job_prints() {
	while read -ra options; do
		job=$(start "${options[@]}")
		allowed=$(snuma job --json "$job" | jq -r '.jobs[0] | if .mem_policy == "local" then .hosts[0].mems else "0-3" end')
		seen "$job" "${options[@]:0:2}" </dev/null >tasks
		is "$(awk '{ print $1, "n1", $2 }' tasks)" "$(planned "$job" | cut -d' ' -f1-3)"
		is "$(awk '{ print $5 }' tasks)" "$(planned "$job" | cut -d' ' -f4 | sed 's/0-1/0,1/')"
		is "$(awk '{ print $3 }' tasks | uniq)" "$allowed"
		release "$job"
	done <<-'END'
		-n3 -c4
		-n3 -c1
		-n3 -c3 --numa-scope=numa --numa-mem=local
		-n4 -c1 --numa-dist=balance:socket --numa-mem=local
		-n2 -c4 --numa-mem=interleave
		-n4 -c2 --exclusive
	END
}

test_numactl_cannot_leave_the_fence_in_a_step_or_the_script() {
	job=$(batch -c2 --numa-mem=local "numactl --membind=2 true >/dev/null 2>&1 || echo refused
		srun numactl --all --membind=2 true >/dev/null 2>&1 || echo refused
		numactl --interleave=all $witness 4 | cut -d' ' -f3,5")
	is "$(finish "$job")" $'refused\nrefused\n0 0'
}

test_a_new_step_does_not_move_the_running_ones() {
	job=$(start -n2 -c2 --mem=200M --numa-mem=local --numa-dist=balance)
	srun --jobid="$job" -n2 -c2 --mem=100M "$witness" 4 first >one &
	await test -e first.full
	seen "$job" --overlap -n1 -c1 >/dev/null
	touch first.go
	wait
	is "$(sort one)" $'0 0-1 0,2 prefer:0 0\n1 8-9 0,2 prefer:2 2'
}

test_a_shell_an_ssh_session_and_an_unbound_step_get_the_whole_job() {
	options=(-n2 -c2 --numa-mem=local --numa-dist=balance)
	job=$(start "${options[@]}")
	is "$(seen "$job" -n1 -c1 --cpu-bind=none | cut -d' ' -f2,3)" '0-1,8-9 0,2'
	is "$(seen "$job" --interactive | cut -d' ' -f2,3)" '0-1,8-9 0,2'
	is "$("$SNUMA_BUILD/guest-adopt" "$job" n1 "$witness" 4 | cut -d' ' -f2,3)" '0-1,8-9 0,2'
}

test_explicit_binding_beats_soft_defaults_and_cannot_break_hard_options() {
	job=$(start -n2 -c4)
	is "$(seen "$job" -n2 -c4 --cpu-bind=map_cpu:5,1 | cut -d' ' -f2 | xargs)" '5 1'
	is "$(seen "$job" -n1 -c4 --mem-bind=map_mem:3 | cut -d' ' -f4,5)" 'bind:3 3'
	release "$job"

	job=$(start -n2 -c4 --numa-scope=numa)
	is "$(seen "$job" -n2 -c4 --cpu-bind=mask_cpu:0x30,0x3 | cut -d' ' -f2 | xargs)" '4-5 0-1'
	refused "--cpu-bind or -m contradicts it" srun --jobid="$job" -n1 -c8 --cpu-bind=mask_cpu:0x18 true
	is "$(sinfo -h -t drain -o %N)" ''
}

# The count of CPUs of the script, and then of each task.
widths() {
	local cpus
	finish "$(batch "$@" "$witness 1; srun $witness 1 | sort -n")" | while read -r _ cpus _; do
		count "$cpus"
	done | xargs
}

test_a_plain_job_has_as_many_cpus_as_under_stock_slurm() {
	while read -ra options; do
		is "$(widths "${options[@]}" </dev/null)" "$(widths -p stock "${options[@]}" </dev/null)"
	done <<-'END'
		-n1 -c16
		-n1
		-n8
		-n3 -c3
		--exclusive -n2
		--exclusive -n3
		-n2 -c2 --hint=nomultithread
		-n3 --ntasks-per-core=1
	END
}

test_the_jobs_of_another_user_are_fenced() {
	job=$(setpriv --reuid=nobody --regid=nogroup --clear-groups \
		sbatch --parsable -o %j.out -c2 --numa-mem=local --wrap "id -un; srun $witness 4")
	is "$(finish "$job")" $'nobody\n0 0-1 0 prefer:0 0'
}

run_tests

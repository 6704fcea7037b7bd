#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The options, on two hosts of 2 sockets x 2 NUMA nodes (32 GiB) x 2 L3s x 4 cores x 2 threads.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"
cluster --nodes 2

test_sbatch_binds_the_script_to_the_job_and_tasks_to_their_slots() {
	job=$(batch "${EXAMPLE[@]}" "echo \$SNUMA_CPUS \$SNUMA_MEMS \$SNUMA_MEM_POLICY; srun sh -c '$TELL' | sort")
	is "$(finish "$job")" $'0-3,16-19,32-35,48-51 0-3 local\n'"$EXAMPLE_TASKS"
	is "$(planned "$job")" "$EXAMPLE_TASKS"
}

test_options_work_in_sbatch_lines_and_the_command_line_wins() {
	printf '%s\n' '#!/bin/sh' "#SBATCH ${EXAMPLE[*]}" "srun sh -c '$TELL' | sort" >job.sh
	is "$(finish "$(sbatch --parsable -o %j.out job.sh)")" "$EXAMPLE_TASKS"
	is "$(finish "$(sbatch --parsable -o %j.out --numa-dist=pack --mem-per-cpu=1G job.sh)")" \
		$'0 n1 0-3 0\n1 n1 4-7 0\n2 n1 8-11 0\n3 n1 12-15 0'
}

test_options_work_on_srun_and_salloc() {
	is "$(bound "${EXAMPLE[@]}")" "$EXAMPLE_TASKS"
	await queue_is_empty
	is "$(salloc -Q "${EXAMPLE[@]}" srun sh -c "$TELL" | sort)" "$EXAMPLE_TASKS"
}

test_the_plan_reaches_any_srun() {
	job=$(hold "${EXAMPLE[@]}")
	is "$(bound --jobid="$job" -n4 -c4)" "$EXAMPLE_TASKS"
	is "$(srun --jobid="$job" -n4 -c4 --export=NONE /bin/sh -c "$TELL" | sort)" "$EXAMPLE_TASKS"
	[[ ! ${SNUMA_SANITIZE:-} ]] || skip "an srun with no environment lacks ASan's runtime"
	# The plan of the job that srun itself runs in is not taken for it.
	outer=$(batch --export=NONE "env -u SLURM_JOB_ID -u SLURM_NTASKS -u SLURM_NPROCS $(command -v srun) \
		--jobid=$job -N1 -n4 -c4 /bin/sh -c '$TELL' | sort")
	is "$(finish "$outer")" "$EXAMPLE_TASKS"
}

test_each_form_is_bound_as_planned_over_two_hosts() {
	while read -ra options; do
		job=$(hold "${options[@]}")
		is "$(bound --jobid="$job" "${options[@]:0:3}")" "$(planned "$job")"
		is "$(planned "$job" | cut -d' ' -f2 | uniq | xargs)" 'n1 n2'
		release "$job"
	done <<-'END'
		-N2 -n6 -c1
		-N2 -n5 -c1 --numa-mem=local
		-N2 -n7 -c3 --numa-scope=l3
		-N2 -n8 -c2 --numa-dist=balance:numa
		-N2 -n8 -c4 --numa-dist=pack:socket --numa-mem=interleave
		-N2 -n4 -c24 --numa-mem=local
		-N2 -n6 -c1 --numa-dist=balance:core
		-N2 -n4 -c6 --exclusive
		-N1-2 -n12 -c10 --numa-dist=any
	END
}

test_odd_tasks_hold_a_spare_thread_only_for_a_hard_scope() {
	hold -w n1 -c2 >/dev/null
	plain=$(hold -N1 -n4 -c3)
	hard=$(hold -N1 -n4 -c3 --numa-dist=balance:numa)
	is "$(field "$plain" numcpus)" 12
	is "$(field "$hard" numcpus)" 16
	is "$(srun --jobid="$hard" -c3 echo task | wc -l)" 4
}

test_with_only_stray_cores_free_a_scoped_job_waits_and_a_plain_job_starts() {
	hold -w n2 --exclusive >/dev/null
	blockers=$(hold -w n1 -n4 -c14 --numa-scope=numa)
	must_wait -c4 --numa-scope=numa
	scoped=$(batch -c4 --numa-scope=numa "$TELL")
	is "$(finish "$(batch -c4 -t1 "$TELL")")" '0 n1 14-15,30-31 0-1'
	in_state "$scoped" PENDING
	has "$(snuma job "$scoped")" '--numa-scope=numa'
	release "$blockers"
	is "$(finish "$scoped")" '0 n1 0-3 0'
}

test_a_local_job_waits_for_room_on_a_node() {
	for _ in 1 2 3 4; do hold -w n1 --mem=20G --numa-mem=local >>held; done
	must_wait -w n1 --mem=20G --numa-mem=local
	# A plain job has cores on some local job's node, and must fit in beside it.
	must_wait -w n1 --mem=20G
	hold -w n1 --mem=10G >/dev/null
	release "$(head -n 1 held)" "$(tail -n 1 held)"
	hold -w n1 --mem=20G --numa-mem=local >/dev/null
}

test_plain_jobs_as_people_write_them_lose_nothing() {
	is "$(finish "$(batch -n1 -c64 'srun bash -c "(echo \$SNUMA_CPUS) & wait"')")" 0-63
	is "$(count "$(finish "$(batch -n32 'echo $SNUMA_CPUS')")")" 32
	is "$(bound --exclusive -N1 -n3 | cut -d' ' -f3 | uniq | wc -l)" 1
	await queue_is_empty
	is "$(salloc -Q --exclusive -N1 -n3 srun sh -c 'echo $SNUMA_CPUS')" $'0-63\n0-63\n0-63'
	await queue_is_empty
	is "$(salloc -Q --exclusive -N1 -n2 srun sh -c 'echo $SNUMA_CPUS' | sort)" $'0-31\n32-63'
}

test_a_whole_host_is_balanced() {
	is "$(salloc -Q --exclusive -N1 -n4 -c8 srun sh -c 'echo $SNUMA_MEMS' | sort | xargs)" '0 1 2 3'
}

test_a_step_of_another_shape_keeps_the_hard_options_or_fails_at_once() {
	job=$(hold "${EXAMPLE[@]}")
	is "$(bound --jobid="$job" -n8 -c2 | cut -d' ' -f4 | xargs)" '0 0 1 1 2 2 3 3'
	is "$(bound --jobid="$job" -n4 -c3 | cut -d' ' -f4 | xargs)" '0 1 2 3'
	refused 'no such places for 1 task of 8 CPUs' srun --jobid="$job" -n1 -c8 true
	is "$(count "$(srun --jobid="$job" -n1 -c8 --numa-scope=socket printenv SNUMA_CPUS)")" 8
	is "$(srun --jobid="$job" -n1 -c1 --cpu-bind=none printenv SNUMA_CPUS)" 0-3,16-19,32-35,48-51
	refused '--mem-bind names nodes' srun --jobid="$job" -n1 -c1 --mem-bind=map_mem:1 true
	is "$(sinfo -h -t drain -o %N)" ''
}

test_a_hard_option_of_a_step_alone_is_met_or_refused() {
	job=$(hold -N1 -n1 -c24)
	is "$(bound --jobid="$job" -n2 -c6 --numa-scope=l3 --numa-dist=balance:numa | cut -d' ' -f4 | xargs)" '0 1'
	refused 'no such places' srun --jobid="$job" -n2 -c12 --numa-scope=numa true
	refused 'give the option to sbatch' srun --jobid="$job" -n1 --numa-mem=local true
}

test_concurrent_steps_get_cores_of_their_own() {
	job=$(hold -N1 --exclusive -n2 -c4)
	for _ in 1 2 3 4; do
		srun --jobid="$job" -n2 -c4 --mem=1G sh -c 'echo $SNUMA_CPUS >>cpus; until [ -e go ]; do sleep 0.1; done' &
	done
	await awk 'END { exit NR != 8 }' cpus 2>/dev/null
	touch go
	wait
	is "$(tr , '\n' <cpus | awk -F- '{ for (i = $1; i <= $NF; i++) print i }' | sort -u | wc -l)" 32
}

test_an_sbatch_inside_a_job_does_not_inherit_the_options() {
	outer=$(batch --numa-scope=l3 --numa-mem=local "sbatch --parsable -o %j.out -c12 --wrap 'echo \$SNUMA_MEM_POLICY'")
	inner=$(finish "$outer")
	is "$(finish "$inner")" prefer
	has "$(snuma job "$inner")" 'no NUMA option'
}

test_each_component_of_a_job_has_its_own_request() {
	job=$(sbatch --parsable -o %j.out -c2 --numa-mem=local : -c12 \
		--wrap 'srun --het-group=0-1 -l printenv SNUMA_MEM_POLICY | sort')
	await queue_is_empty
	is "$(<"$job.out")" $'0: local\n1: prefer'
}

test_a_bad_option_gets_one_message() {
	refused '--numa-scope=rack' sbatch --numa-scope=rack --wrap true
	for command in salloc srun; do
		refused '--numa-scope=rack' "$command" --numa-scope=rack true
	done
	refused 'use local, prefer or interleave' sbatch --numa-mem=near --wrap true
	refused 'only pack and balance take a level' sbatch --numa-dist=any:l3 --wrap true
	is "$(squeue -h)" ''
}

test_what_can_never_fit_is_refused_with_its_cause() {
	refused 'a task needs 20 CPUs, and the largest NUMA node in partition main has 16' \
		sbatch -c20 --numa-scope=numa --wrap true
	refused 'the tasks of a host need 12 CPUs' srun -N1 -n6 -c2 --numa-dist=pack:l3 true
	refused 'holds more than 8 such tasks' salloc -n18 -c6 --numa-scope=l3 true
	refused 'needs all the memory' sbatch --mem=0 --numa-mem=local --wrap true
	is "$(squeue -h)" ''
	size=$(sbatch --mem=40G --numa-mem=local --wrap true 2>&1 | grep -o -- '--mem=[0-9]*M' || true)
	hold "$size" --numa-mem=local >/dev/null
}

test_a_forged_plan_does_not_reach_other_cores() {
	job=$(hold -c2 --numa-scope=l3)
	plan=$(scontrol show job "$job" | grep -o 'snuma1{.*}')
	refused "not for the job's own cores" env "SLURM_NUMA_PLAN_${job}_0=${plan/:C0:/:C9:}" srun --jobid="$job" true
	refused 'not of format 1' env "SLURM_NUMA_PLAN_${job}_0=junk" srun --jobid="$job" true
}

test_the_jobs_of_another_user_are_bound() {
	((EUID == 0)) || skip "only root can be another user"
	job=$(setpriv --reuid=nobody --regid=nogroup --clear-groups \
		sbatch --parsable -o %j.out "${EXAMPLE[@]}" --wrap "id -un; srun sh -c '$TELL' | sort")
	is "$(finish "$job")" $'nobody\n'"$EXAMPLE_TASKS"
}

run_tests

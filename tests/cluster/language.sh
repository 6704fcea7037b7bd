#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Units, exclusive domains, LSF's strings, and the ways in which options arrive.
# Hosts have 2 sockets x 2 NUMA nodes x 2 L3s x 4 cores x 2 threads.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='PartitionName=closed Nodes=n1
PartitionName=shared Nodes=n1 OverSubscribe=FORCE:2'
numa_conf='PartitionName=closed AllowExclusive=NONE'
cluster --nodes 2

CPUS='echo $SLURM_CPUS_PER_TASK $SNUMA_CPUS'

test_units_stand_in_for_c_in_every_command() {
	job=$(batch -n2 --numa-cpus=l3:2 "$CPUS; srun sh -c '$CPUS' | sort")
	is "$(finish "$job")" $'16 0-31\n16 0-15\n16 16-31'
	is "$(field "$job" cpus-per-task) $(field "$job" NumCPUs)" '16 32'
	await queue_is_empty
	is "$(srun -n2 --numa-cpus=core:3 sh -c "$CPUS" | sort)" $'6 0-5\n6 8-13'
	await queue_is_empty
	is "$(salloc -Q -n2 --numa-cpus=numa sh -c "echo \$SLURM_CPUS_PER_TASK; srun sh -c '$CPUS' | sort")" \
		$'16\n16 0-15\n16 16-31'
	await queue_is_empty
	is "$(srun --numa-cpus=l3 --hint=nomultithread sh -c "$CPUS")" '4 0,2,4,6'
}

test_a_c_that_contradicts_the_units_is_refused() {
	refused 'that is 8 CPUs in partition main, and -c says 4' sbatch -c4 --numa-cpus=l3 --wrap true
	refused 'that is 4 CPUs in partition main, and -c says 2' srun -c2 --affinity='core(2)' true
	job=$(batch --hold -c8 --numa-cpus=l3 true)
	refused 'and -c says 6' scontrol update JobId="$job" CPUsPerTask=6
	refused 'no host in partition main is known to have any efficiency core' srun --numa-cpus=ecore true
}

test_a_unit_waits_until_one_is_all_free() {
	job=$(hold -w n1 -n8 -c2 --numa-dist=balance:l3)
	must_wait -w n1 --numa-cpus=l3
	hold -w n1 -c8 >/dev/null
	release "$job"
	is "$(count "$(planned "$(hold -w n1 --numa-cpus=l3)" | cut -d' ' -f3)")" 8
}

test_steps_of_a_job_with_units_and_steps_with_their_own() {
	job=$(hold -n2 --numa-cpus=numa)
	is "$(bound --jobid="$job" -n2)" $'0 n1 0-15 0\n1 n1 16-31 1'
	is "$(bound --jobid="$job" -n4 --numa-cpus=l3 | cut -d' ' -f3 | xargs)" '0-7 8-15 16-23 24-31'
	is "$(bound --jobid="$job" -n2 -c2 | cut -d' ' -f3 | xargs)" '0-1 2-3'
	refused 'have no such places' srun --jobid="$job" -n5 --numa-cpus=l3 true
	refused "the step's -c or SLURM_CPUS_PER_TASK says 4" srun --jobid="$job" -n1 -c4 --numa-cpus=l3 true
}

test_an_exclusive_domain_is_held_and_billed() {
	job=$(hold -w n1 -n2 -c2 --numa-exclusive=numa)
	is "$(planned "$job")" $'0 n1 0-1 0\n1 n1 2-3 0'
	has "$(field "$job" tres-alloc)" 'cpu=16,'
	is "$(bound --jobid="$job" -c2 | wc -l)" 2
	is "$(planned "$(hold -w n1 -c48)" | cut -d' ' -f3)" 16-63
	must_wait -w n1
	reconfigure
	must_wait -w n1
	has "$(field "$job" tres-alloc)" 'cpu=16,'
}

test_an_exclusive_job_waits_for_a_domain_with_no_other_job() {
	hold -w n1 -n4 -c2 --numa-dist=balance:numa >/dev/null
	must_wait -w n1 --numa-exclusive=numa
	is "$(planned "$(hold -w n1 -n1 --numa-exclusive=l3)")" '0 n1 8 0'
	# These are kinds of job that cons_tres commits.
	for options in -N1-2 '-m block:block' --ntasks-per-core=1; do
		# shellcheck disable=SC2086 # several options
		job=$(hold -x n1 -n2 -c2 --numa-exclusive=socket $options)
		has "$(field "$job" tres-alloc)" 'cpu=32,'
		release "$job"
	done
}

test_tasks_keep_apart() {
	is "$(bound -n4 -c2 --numa-exclusive=l3:tasks | cut -d' ' -f3 | xargs)" '0-1 8-9 16-17 24-25'
	await queue_is_empty
	is "$(bound -n2 -c12 --numa-exclusive=l3:tasks | cut -d' ' -f3 | xargs)" '0-5,8-13 16-21,24-29'
	refused 'holds more than 4 such tasks' srun -N1 -n5 --numa-exclusive=numa:tasks true
}

test_a_site_limits_who_may_hold_domains() {
	refused 'the site does not let you keep other jobs out in partition closed' \
		sbatch -p closed --numa-exclusive=l3 --wrap true
	refused 'jobs share cores in partition shared' sbatch -p shared --affinity='core(1,exclusive=(numa))' --wrap true
	hold -p closed -n2 --numa-exclusive=l3:tasks >/dev/null
	job=$(batch --hold --numa-exclusive=l3 true)
	refused 'does not let you' scontrol update JobId="$job" Partition=closed

	configure numa.conf Audit=yes AllowExclusive=daemon "PartitionName=closed AllowExclusive=daemon,@$(id -gn)"
	reconfigure
	refused 'does not let you' sbatch --numa-exclusive=l3 --wrap true
	hold -p closed --numa-exclusive=l3 >/dev/null
}

test_an_affinity_job_has_its_host_file() {
	printf '%s\n' '#!/bin/sh' '#SBATCH -N2 -n4' \
		'#SBATCH --affinity="affinity[core(2, same=numa): membind=localonly: distribute=balance]"' \
		'echo "${LSB_AFFINITY_HOSTFILE:-unset} $SNUMA_HOSTFILE" >name; cat "$SNUMA_HOSTFILE"' \
		'snuma job --hostfile | cmp - "$SNUMA_HOSTFILE"' >job.sh
	is "$(finish "$(sbatch --parsable -o %j.out job.sh)")" \
		$'n1 0,1,2,3 0 1\nn1 32,33,34,35 2 1\nn2 0,1,2,3 0 1\nn2 32,33,34,35 2 1'
	read -r opted file <name
	is "$opted" unset
	await test ! -e "$file"
}

test_the_host_file_covers_unlike_hosts() {
	lstopo-no-graphics -i 'package:2 [numa(memory=68719476736)] l3:1 core:16 pu:2(indexes=2*32:1*2)' \
		--of xml "$SNUMA_SANDBOX/n2.xml"
	trap 'rm "$SNUMA_SANDBOX/n2.xml"; sandbox-daemon stop n2; sandbox-daemon start n2' EXIT
	sandbox-daemon stop n2
	sandbox-daemon start n2
	await prints 2 sh -c 'snuma nodes --json n2 | jq ".hosts[0].numa_nodes | length"'
	is "$(finish "$(batch -N2 --affinity=core 'cat $SNUMA_HOSTFILE')")" $'n1 0,1\nn2 0,32'
}

test_a_whole_lsf_string_gets_slurms_options() {
	refused 'for span[...] use --nodes=1' sbatch --affinity='span[hosts=1] affinity[core(2)]' --wrap true
}

test_options_come_from_the_environment_between_the_script_and_the_command_line() {
	printf '%s\n' '#!/bin/sh' '#SBATCH --numa-scope=l3 --numa-dist=any' true >job.sh
	request() { snuma job --json "$1" | jq -r '.jobs[0].request'; }
	job=$(SBATCH_NUMA_SCOPE=socket SBATCH_NUMA_MEM=local SALLOC_NUMA_CPUS=l3 sbatch --parsable --numa-mem=prefer job.sh)
	await is_gone "$job"
	is "$(request "$job")" '--numa-scope=socket --numa-dist=any --numa-mem=prefer'
	is "$(request "$(SALLOC_AFFINITY='core(2,same=l3)' SALLOC_NUMA_SCOPE=numa hold -w n2)")" \
		'--numa-scope=numa --numa-cpus=core:2'
	is "$(SRUN_NUMA_MEM=local srun printenv SNUMA_MEM_POLICY)" local
	is "$(SLURM_NUMA_MEM=interleave srun printenv SNUMA_MEM_POLICY)" interleave
	# sbatch's own do not reach the steps of its job as theirs.
	is "$(finish "$(SBATCH_NUMA_CPUS=l3 batch -w n1 "srun -n1 -c2 sh -c '$CPUS'")")" '2 0-1'
	refused 'unknown level' env SBATCH_NUMA_SCOPE=rack sbatch job.sh
}

# rest JOB: submits through slurmrestd.
rest() {
	jq -nc --argjson job "$1" --arg dir "$PWD" --arg script $'#!/bin/sh\n'"$CPUS" \
		'{job: ({script: $script, current_working_directory: $dir, standard_output: "%j.out"} + $job)}' |
		"${as[@]}" curl -sS --max-time "$PATIENCE" --noproxy '*' --unix-socket rest.socket --json @- http://localhost/slurm/v0.0.42/job/submit
}

test_options_come_from_slurmrestd() {
	command -v slurmrestd >/dev/null || skip "this Slurm has no slurmrestd"
	[[ ! ${SNUMA_SANITIZE:-} ]] || skip "it hangs with the runtime of ASan preloaded"
	as=()
	((EUID)) || as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	SLURMRESTD_SECURITY=disable_unshare_sysv,disable_unshare_files \
		"${as[@]}" slurmrestd -a local -s slurmctld -d v0.0.42 unix:rest.socket &
	trap 'kill $!' EXIT
	await test -S rest.socket
	is "$(finish "$(rest '{"environment": ["SBATCH_NUMA_CPUS=l3", "SBATCH_NUMA_MEM=local"]}' | jq .job_id)")" '8 0-7'
	await queue_is_empty
	is "$(finish "$(rest '{"environment": ["A=1"], "spank_environment": ["SNUMA_REQUEST=cpus=core:3"]}' | jq .job_id)")" '6 0-5'
	is "$(rest '{"environment": ["SBATCH_AFFINITY=core(0)"]}' | jq '.errors | length')" 1
	await has_output 'a count from 1 to 8192' snuma log
}

test_a_forged_request_or_plan_reaches_no_other_cores() {
	other=$(hold -w n1 -c8)
	job=$(hold -w n1 -c8 --numa-scope=l3)
	plan=$(field "$other" system_comment)
	own=$(field "$job" system_comment)
	for forged in "$plan" "${own/:C4-7/:C0-3}" "${own%\}}:R0:P9999:U31}" 'snuma1{cpus=socket:8192*64;n1:H1}' \
		'snuma1{;n[1-99999999]:W1x5}' 'snuma1{;a[1-9999]b[1-9999]c[1-9999]:H1}' 'snuma1{;n[2-1:H1}' "snuma1{$(printf %0900d 0)}"; do
		env "SLURM_NUMA_PLAN_${job}_0=$forged" srun --jobid="$job" -c8 sh -c 'echo "$SNUMA_CPUS"' >cpus || continue
		[[ $(<cpus) =~ ^(8-15|)$ ]] || fail "$forged gave $(<cpus)"
	done
	is "$(bound --jobid="$job" -c8)" '0 n1 8-15 0'
	is "$(sinfo -h -t drain,down,no_respond -o %N)" ''
}

run_tests

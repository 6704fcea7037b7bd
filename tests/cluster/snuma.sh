#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What snuma prints.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='PartitionName=other Nodes=n3
PrivateData=jobs'
cluster --nodes 3 --topology 'package:1 group:2 [numa(memory=8589934592)] l3:2 core:2 pu:1'

test_nodes_draws_who_holds_which_core() {
	a=$(hold -w n1 -c3 --mem=3G)
	b=$(hold -w n1 -c2 --mem=1G --numa-mem=local)
	is "$(snuma nodes)" "$(
		cat <<-END
			n1  mixed  1 socket, 2 NUMA nodes, 4 L3s, 8 cores of 1 thread, 3 free
			  NUMA  CPUS  FREE CORES             FREE MEMORY  HOLDERS
			     0  0-3       1 of 4      4.7 GiB of 7.7 GiB  AA A.
			     1  4-7       2 of 4      6.7 GiB of 7.7 GiB  BB ..
			  A job $a, B job $b (local)

			n[2-3]  idle  1 socket, 2 NUMA nodes, 4 L3s, 8 cores of 1 thread, 8 free
			  NUMA  CPUS  FREE CORES             FREE MEMORY  HOLDERS
			     0  0-3       4 of 4      7.7 GiB of 7.7 GiB  .. ..
			     1  4-7       4 of 4      7.7 GiB of 7.7 GiB  .. ..
		END
	)"
}

test_job_lists_the_request_and_each_task() {
	job=$(hold -J $'a\033[2Jb' -N2 -n3 -c2 --mem=2G --numa-dist=balance --numa-mem=local)
	is "$(snuma job "$job")" "$(
		cat <<-END
			Job $job (a?[2Jb) of $(id -un) in main: RUNNING
			  Request: --numa-dist=balance --numa-mem=local
			  n1: CPUs 0-1,4-5, memory fenced to NUMA 0-1 (1 GiB on 0, 1 GiB on 1)
			    TASK  CPUS  MEMS
			       0  0-1   0
			       1  4-5   1
			  n2: CPUs 0-1, memory fenced to NUMA 0 (2 GiB on 0)
			    TASK  CPUS  MEMS
			       2  0-1   0
		END
	)"
}

test_hosts_and_jobs_can_be_selected() {
	job=$(hold -p other)
	hold -w n1 >/dev/null
	is "$(snuma nodes --json 'n[2-3]' | jq -r '.hosts[].name' | xargs)" 'n2 n3'
	is "$(snuma nodes --json -p other | jq -r '.hosts[].name')" n3
	is "$(snuma nodes --json -u "$(id -un)" | jq -r '.hosts[].name' | xargs)" 'n1 n3'
	is "$(snuma job --json -p other | jq '.jobs[].id')" "$job"
	is "$(snuma job -u daemon)" ''
}

test_a_task_of_an_array_can_be_named() {
	array=$(batch --array=1-2 -w n1 'sleep 60')
	await in_state "${array}_2" RUNNING
	is "$(planned "${array}_2")" '0 n1 1 0'
}

test_bad_input_is_named() {
	refused 'there is no node n9' snuma nodes n9
	refused 'there is no partition none' snuma nodes -p none
	refused '"12x" is not a job id' snuma job 12x
	refused 'job 999: Invalid job id' snuma job 999
	refused 'there is no command "jobz"' snuma jobz
}

test_man_pages_are_installed_and_name_every_option() {
	export MANPATH MANWIDTH=200
	MANPATH=$(dirname "$(command -v snuma)")/../share/man
	man --warnings snuma >pages 2>warnings
	man numa.conf slurm-numa >>pages 2>>warnings
	is "$(<warnings)" ''
	for word in $(sbatch --help | grep -oE -- '--(numa-[a-z]+|affinity)') $(snuma --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') \
		--verify --topology AllowExclusive GpuL3; do
		has "$(<pages)" "$word"
	done
}

test_bash_completes_commands_options_and_values() {
	# shellcheck source=contrib/completion/snuma
	source "$checkout/contrib/completion/snuma"
	completed() { COMP_LINE=$1 COMP_POINT=${#1} _snuma && echo "${COMPREPLY[*]}"; }
	is "$(completed 'snuma do')" doctor
	is "$(completed 'snuma place --numa-ex')" --numa-exclusive=
	is "$(completed 'snuma place --numa-dist=pack:s')" socket
	is "$(completed 'snuma nodes -p o')" other
	job=$(hold)
	is "$(completed 'snuma job ')" "$job"
}

test_private_jobs_are_counted_and_not_shown() {
	((EUID == 0)) || skip "only root can be another user"
	hold -w n1 -c3 >/dev/null
	nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	is "$("${nobody[@]}" snuma nodes --json n1 | jq -c '.hosts[0] | [.free_cores, .jobs]')" '[5,[]]'
	is "$("${nobody[@]}" snuma job)" ''
}

run_tests

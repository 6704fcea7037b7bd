#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Open MPI and OpenMP on a real kernel. The two hosts are two slurmd on one guest,
# which also has huge pages and a node of memory alone.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='DefMemPerCPU=40'
[[ -e ${SNUMA_SANDBOX:-} || ! ${SNUMA_BUILD:-} ]] || make -s -C "$SNUMA_BUILD" guest-hybrid || exit
cluster --guest --nodes 2 --far-memory

PATIENCE=240
hybrid=$SNUMA_BUILD/guest-hybrid
witness=$SNUMA_BUILD/guest-witness
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_PLACES=threads OMP_PROC_BIND=true
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_osc=pt2pt PMIX_MCA_gds=hash
export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo

# runs_as_planned LAUNCHER: each rank has a thread for each of its CPUs, and its pages on its node.
runs_as_planned() {
	job=$(batch -N2 -n4 -c2 --mem=160M --numa-scope=numa --numa-dist=balance "$1 $hybrid")
	is "$(finish "$job" | grep '^[0-9] n')" "$(planned "$job" | sed 's/$/ 2/')"
	is "$(planned "$job" | cut -d' ' -f2-3 | xargs)" 'n1 0-1 n1 8-9 n2 0-1 n2 8-9'
}

test_ranks_and_threads_that_srun_starts() {
	runs_as_planned 'srun --mpi=pmix'
}

test_ranks_and_threads_that_mpirun_starts() {
	runs_as_planned 'mpirun --bind-to none snuma exec'
}

test_mpirun_alone_stays_inside_the_job() {
	hold -w n2 -c4 >/dev/null
	job=$(batch -N2 -n2 -c4 --mem=160M --numa-scope=numa "mpirun --bind-to none $hybrid")
	is "$(finish "$job" | grep '^[0-9] n')" $'0 n1 0-3 0 4\n1 n2 4-7 1 4'
}

test_a_node_of_memory_alone_goes_only_to_those_who_ask() {
	is "$(snuma nodes --json n1 | jq -c '.hosts[0].numa_nodes[4] | [.kind, .cores]')" '["cxl",0]'
	is "$(srun --mem=100M --numa-mem=local:cxl "$witness" 8 | cut -d' ' -f3,5)" '4 4'
	is "$(srun --mem=100M --numa-mem=prefer:cxl "$witness" 8 | cut -d' ' -f4,5)" 'prefer:4 4'
	refused 'hold at most' srun --mem=300M --numa-mem=local:cxl true
	refused 'has memory of that kind' srun --numa-mem=local:hbm true
	[[ $(planned "$(hold --mem=1500M)" | cut -d' ' -f4) != *4* ]]
}

test_huge_pages_are_not_promised() {
	node=/sys/devices/system/node/node2
	total=$(awk '/MemTotal/ { print int($4 / 1024) }' $node/meminfo)
	huge=$((2 * $(<$node/hugepages/hugepages-2048kB/nr_hugepages)))
	((huge > 0))
	is "$(snuma nodes --json n1 | jq '.hosts[0].numa_nodes[2].memory_mib')" $((total - huge - 48))
}

test_verify_compares_live_processes_with_the_plan() {
	job=$(batch -w n1 -n2 -c2 --mem=100M --numa-mem=local --numa-dist=balance 'srun sleep 600')
	export SLURMD_NODENAME=n1
	await prints 2 sh -c "snuma job --verify --json $job | jq '[.jobs[0].processes[]? | select(.command == \"sleep\")] | length'"
	has "$(snuma job --verify "$job")" 'n1: as planned'
	pid=$(snuma job --verify --json "$job" | jq '.jobs[0].processes[] | select(.command == "sleep" and .task == "1") | .pid')
	is "$(snuma job --verify --json "$job" | jq -c ".jobs[0].processes[] | select(.pid == $pid) | [.cpus, .remote_kib, .pages[0].numa]")" '["8-9",0,2]'
	taskset -pc 0 "$pid" >/dev/null
	refused 'it may run on other CPUs' snuma job --verify "$job"
	refused 'has no plan on this host' env SLURMD_NODENAME=n2 snuma job --verify "$job"
}

test_an_oom_kill_inside_a_fence_is_logged() {
	job=$(batch -w n1 --mem=40M --numa-mem=local "srun $witness 100")
	await has_output 'oom      job' snuma log "$job"
	has "$(snuma log "$job")" 'killed: the job reached its memory limit'
}

test_the_bandwidth_job_measures_each_placement() {
	job=$(SNUMA_BANDWIDTH_MIB=3 sbatch --parsable -o %j.out -w n1 -n4 -c2 "$checkout/contrib/bandwidth/job.sh")
	is "$(finish "$job" | grep -cE '^(local|interleave|remote|unbound) +[0-9.]+ GB/s')" 4
}

run_tests

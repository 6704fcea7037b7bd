#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Hosts whose kernel numbers CPUs and nodes otherwise than Slurm. hwloc is the witness.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

# The CPUs of hwloc's objects, by the kernel's ids, one a line.
cpus_of() {
	hwloc-calc -i "$SNUMA_SANDBOX/hardware.xml" --physical-output -I pu "$@" | tr , '\n' | sort -n
}

expand() {
	tr , '\n' <<<"$1" | awk -F- '{ for (i = $1; i <= $NF; i++) print i }'
}

# A task for each NUMA node has exactly that node's CPUs, and a task of one core exactly a core's.
check_host() {
	local nodes threads rank cpus mems
	nodes=$(snuma nodes --json | jq '[.hosts[0].numa_nodes[] | select(.cores > 0)] | length')
	threads=$(sinfo -h -o %Z)
	bound -n "$nodes" -c $(($(sinfo -h -o %c) / nodes)) --mem=1G --numa-scope=numa >tasks
	is "$(cut -d' ' -f4 tasks | sort -u | wc -l)" "$nodes"
	while read -r rank _ cpus mems; do
		is "$(expand "$cpus")" "$(cpus_of --physical-input "numa:$mems")"
	done <tasks

	await queue_is_empty
	bound -n3 -c "$threads" >tasks
	while read -r rank _ cpus mems; do
		is "$(expand "$cpus")" "$(cpus_of "core:$rank")"
	done <tasks
	is "$(wc -l <tasks)" 3
}

if [[ ${SNUMA_SANDBOX:-} && ${1:-} == check_host ]]; then
	cd "$SNUMA_SANDBOX" && check_host
	exit
fi
cluster --nodes 1

on() {
	"$checkout/contrib/sandbox" run --nodes 1 --topology "$1" -- "$checkout/tests/cluster/numbering.sh" check_host
}

on_recorded() {
	[[ -d ${SNUMA_DATA:-} ]] || skip "SNUMA_DATA is not set"
	on "$SNUMA_DATA/topologies/$1.xml"
}

test_cpus_that_alternate_between_sockets() {
	on 'package:2 [numa(memory=4294967296)] l3:1 core:3 pu:2(indexes=0,6,2,8,4,10,1,7,3,9,5,11)'
}

test_siblings_that_are_far_apart() {
	on_recorded epyc-trento-nps4-8gpu
}

test_an_l3_that_spans_nodes() {
	on_recorded xeon-spr-snc4-4gpu
}

test_sparse_node_ids() {
	on_recorded opteron-sparse-numa-ids
}

run_tests

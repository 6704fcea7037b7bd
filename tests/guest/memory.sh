#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The memory rule against a real OOM killer: 4 NUMA nodes of about 480 MiB.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='PartitionName=stock Nodes=n1'
numa_conf='PartitionName=stock Mode=off'
cluster --guest

witness=$SNUMA_BUILD/guest-witness
PATIENCE=180

# A local job that starts now, and touches 300 MiB once there is a file NAME.start.
local_job() {
	batch --mem=350M --numa-mem=local "touch $1.ready; until [ -e $1.start ]; do sleep 0.3; done; $witness 300 $1"
}

is_full_or_gone() {
	[[ -e $1.full ]] || is_gone "$2"
}

# fill NAME JOB
fill() {
	touch "$1.start"
	await is_full_or_gone "$@"
}

# The job has completed, with all its pages on the one node of its plan.
ends_local() {
	local seen node
	seen=$(finish "$1" | cut -d' ' -f3,5)
	node=$(planned "$1" | cut -d' ' -f4)
	is "$seen" "$node $node"
}

test_stock_slurm_kills_one_of_two_bound_jobs() {
	a=$(batch -p stock --mem=350M "srun --mem-bind=local $witness 300 a")
	fill a "$a"
	b=$(batch -p stock --mem=350M "srun --mem-bind=local $witness 300 b")
	fill b "$b"
	touch a.go b.go
	await queue_is_empty
	is "$(squeue -h -t completed -j "$a,$b" | wc -l)" 1
	has "$(dmesg)" 'constraint=CONSTRAINT_MEMORY_POLICY'
}

test_two_local_jobs_both_finish_with_their_pages_local() {
	a=$(local_job a)
	b=$(local_job b)
	fill a "$a"
	fill b "$b"
	touch a.go b.go
	ends_local "$a"
	ends_local "$b"
}

test_a_local_job_for_which_no_node_has_room_waits() {
	for _ in 1 2 3 4; do hold --mem=250M --numa-mem=local >>held; done
	must_wait --mem=250M --numa-mem=local
	job=$(local_job a)
	touch a.start a.go
	sleep 3
	in_state "$job" PENDING
	release "$(tail -n 1 held)"
	ends_local "$job"
}

# beside ORDER SCRIPT OPTION...: a plain job of 700 MiB runs the script, which ends
# in "witness MIB plain", while a local job has yet to touch its memory.
beside() {
	local plain bound
	rm -f plain.* a.*
	if [[ $1 == local_first ]]; then
		bound=$(local_job a)
		await test -e a.ready
	fi
	plain=$(batch --mem=700M "${@:3}" "$2")
	fill plain "$plain"
	[[ $1 == local_first ]] || bound=$(local_job a)
	fill a "$bound"
	touch plain.go a.go
	finish "$plain" >/dev/null
	ends_local "$bound"
}

in_either_order() {
	beside local_first "$@"
	beside plain_first "$@"
}

test_a_plain_job_larger_than_any_node_runs_beside_a_local_one() {
	in_either_order "$witness 640 plain"
}

test_a_neighbour_uses_its_memory_unevenly() {
	in_either_order "srun sh -c '[ \$SLURM_PROCID = 0 ] || exec $witness 640 plain'" -n2 -c2 --numa-dist=balance
}

# An empty disk. What is read from it stays in the page cache until this test ends.
open_disk() {
	truncate -s 2G image
	disk=$(/run/busybox losetup -f)
	/run/busybox losetup "$disk" image
	exec 8<"$disk"
}

cached_mib() {
	awk '/^Buffers:/ { print int($2 / 1024) }' /proc/meminfo
}

test_a_neighbour_fills_the_page_cache() {
	open_disk
	for order in local_first plain_first; do
		/run/busybox blockdev --flushbufs "$disk"
		beside "$order" "dd if=$disk of=/dev/null bs=1M count=900 && grep ^Buffers: /proc/meminfo >cached &&
			$witness 600 plain"
		# More than a node has, though the job's cgroup may just have dropped some.
		(($(awk '{ print $2 }' cached) > 480 * 1024)) || fail "the cache was not filled: $(<cached)"
	done
}

test_a_neighbour_fills_dev_shm() {
	in_either_order "head -c 500M /dev/zero >/dev/shm/filled; $witness 120 plain; rm /dev/shm/filled"
}

# The kernel takes a free page of a far node before it drops a cached one of a near node.
test_old_page_cache_does_not_push_a_neighbour_into_a_local_set() {
	open_disk
	bound=$(local_job a)
	await test -e a.ready
	node=$(planned "$bound" | cut -d' ' -f4)
	numactl --interleave="!$node" dd if="$disk" of=/dev/null bs=1M count=1150
	(($(cached_mib) > 900))
	plain=$(batch --mem=700M "$witness 640 plain")
	fill plain "$plain"
	fill a "$bound"
	touch plain.go
	[[ $(finish "$plain" | cut -d' ' -f5) != *$node* ]]
	touch a.go
	ends_local "$bound"
}

test_a_plain_job_is_confined_only_while_a_local_one_runs() {
	plain=$(batch -c4 "echo \$\$ >pid; $witness 1 plain")
	fill plain "$plain"
	allowed() { sed -n 's/^Mems_allowed_list:\s*//p' "/proc/$(<pid)/status"; }
	is "$(allowed)" 0-3
	bound=$(local_job a)
	await test -e a.ready
	is "$(allowed)" 0,2-3
	release "$bound"
	is "$(allowed)" 0-3
}

run_tests

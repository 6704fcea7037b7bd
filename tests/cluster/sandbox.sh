#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The sandbox itself, and configure.
# shellcheck disable=SC2016 # inner shells expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"
cluster --nodes 1

sandbox=$checkout/contrib/sandbox

# The processes that have a sandbox's folder in their environment, as all of its own do.
processes_of() {
	grep -lsF "SLURM_CONF=$1/" /proc/[0-9]*/environ | cut -d/ -f3 || true
}

test_the_demo_shows_both_placements() {
	output=$("$sandbox" demo)
	is "$(grep -o 'NUMA nodes: [0-9]' <<<"$output" | xargs)" 'NUMA nodes: 2 NUMA nodes: 0'
	has "$output" 'memory fenced to NUMA 0-3'
	has "$output" 'hold at most 31 GiB'
	has "$output" 'Type enclosure: e3 (32 tasks), e4 (32 tasks)'
}

test_run_exits_with_the_status_of_its_command() {
	status=0
	"$sandbox" run --nodes=3 -- sh -c 'sinfo -h -o "%P %N"; exit 7' >out || status=$?
	is "$status $(<out)" '7 main* n[1-3]'
}

test_lines_override_the_sandboxes_own() {
	printf '%s\r\n' DefMemPerNode=77 'NodeName=n2 Weight=5' 'PartitionName=main Nodes=n2 Default=YES' >lines
	is "$("$sandbox" run --stock --slurm-conf lines -- srun sh -c 'squeue -h -o "%m %N$SNUMA_CPUS"')" '77M n2'
}

test_ports_that_another_sandbox_has_chosen_are_passed_over() {
	for port in $(seq 12000 300 30300); do
		exec {lock}>"$SNUMA_CACHE/ports/$port"
		flock --nonblock $lock || true
	done
	port=$("$sandbox" run --nodes 1 -- sh -c 'sed -n "s/^SlurmctldPort=//p" "$SLURM_CONF"')
	((port > 30300))
}

test_nothing_is_left_after_ctrl_c() {
	setsid "$sandbox" run -- sh -c 'srun -N2 sh -c "setsid sleep 500 & echo $SNUMA_SANDBOX >folder; sleep 500"' &
	keeper=$!
	await test -s folder
	(($(processes_of "$(<folder)" | wc -l) > 8))
	kill -INT -- "-$keeper"
	wait "$keeper" || true
	is "$(processes_of "$(<folder)")" ''
	[[ ! -e $(<folder) ]]
}

test_everything_listens_on_loopback() {
	srun sh -c 'touch started; sleep 60' &
	await test -e started
	for pid in $(processes_of "$SNUMA_SANDBOX"); do
		readlink "/proc/$pid/fd"/* | sed -n 's/^socket:\[\(.*\)\]/\1/p' || true
	done >sockets
	awk 'NR == FNR { ours[$1] = 1 } $4 == "0A" && $10 in ours { print substr($2, 1, length($2) - 5) }' \
		sockets /proc/net/tcp* >listening
	(($(wc -l <listening) > 2))
	is "$(sort -u listening)" 0100007F
}

test_it_needs_no_root() {
	((EUID == 0)) || skip "all of these tests run without"
	setpriv --reuid=daemon --regid=daemon --clear-groups test -r "$sandbox" || skip "another user cannot read the checkout"
	is "$(setpriv --reuid=daemon --regid=daemon --clear-groups env -i PATH=/usr/bin:/bin HOME="$PWD" \
		"$sandbox" run --slurm "$SNUMA_SLURM_BUILD" -- srun -c2 --numa-mem=local sh -c "id -un; $TELL")" \
		$'daemon\n0 n1 0-1 0'
}

test_bad_input_is_named() {
	refused '--nodes 0: use a number' "$sandbox" run --nodes 0
	refused 'absent.xml: there is no such file' "$sandbox" run --topology absent.xml
	refused 'hwloc cannot read' "$sandbox" run --topology 'fruit:3'
	refused 'absent: cannot read' "$sandbox" run --numa-conf absent
	refused "configure has not been run there" "$sandbox" run --slurm /
}

test_configure_names_what_is_missing_or_unsupported() {
	configure=$SNUMA_BUILD/../source/configure
	source=$(sed -n 's/^SLURM_SOURCE = //p' "$SNUMA_BUILD/Makefile")
	refused 'give --with-slurm-source=DIR' "$configure" -q
	refused 'is not a Slurm source tree' "$configure" -q --with-slurm-source=/
	mkdir -p old/slurm
	refused 'has not been configured in old' "$configure" -q --with-slurm-source="$source" --with-slurm-build=old
	echo '#define SLURM_VERSION_STRING "22.05.8"' | tee old/config.h >old/slurm/slurm_version.h
	refused 'Slurm 22.05.8 is not supported' "$configure" -q --with-slurm-source="$source" --with-slurm-build=old
	refused 'hwloc 2.4 or later is missing' env PKG_CONFIG_LIBDIR=/none \
		"$configure" -q --with-slurm-source="$source" --with-slurm-build="$SNUMA_SLURM_BUILD"
}

run_tests

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What an admin sets, and how shapes are collected. No SMT: 4 NUMA nodes (8 GiB) x 2 L3s x 2 cores.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='
SlurmdTimeout=6
NodeName=c1 State=CLOUD
PartitionName=other Nodes=n[1-2]
PartitionName=cloud Nodes=c1
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=9999
ResumeTimeout=600'
cluster --nodes 2 --topology 'package:2 group:2 [numa(memory=8589934592)] l3:2 core:2 pu:1'

numa_nodes() {
	snuma nodes --json "$1" | jq '.hosts[0].numa_nodes | length'
}

set_numa() {
	configure numa.conf Audit=yes "$@"
	reconfigure
}

test_every_host_reports_its_shape_by_itself() {
	is "$(snuma nodes --json n2 | jq -c '.hosts[0] | [.sockets, .numa_nodes, .l3s] | map(length)')" '[2,4,8]'
	is "$(snuma nodes --json n2 | jq -c '.hosts[0].numa_nodes[3] | [.id, .cpus, .memory_mib]')" '[3,"12-15",7947]'
}

test_a_host_that_changes_its_numa_mode_is_noticed() {
	refused 'largest NUMA node' sbatch -w n2 -c8 --numa-scope=numa --wrap true
	sandbox-daemon stop n2
	lstopo-no-graphics -i 'package:2 [numa(memory=17179869184)] l3:4 core:2 pu:1' --of xml "$SNUMA_SANDBOX/n2.xml"
	sandbox-daemon start n2
	await prints 2 numa_nodes n2
	is "$(bound -c8 --numa-scope=numa --numa-mem=local)" '0 n2 0-7 0'
	controller_logged 'node n2 reports other hardware'

	rm "$SNUMA_SANDBOX/n2.xml"
	sandbox-daemon stop n2
	sandbox-daemon start n2
	await prints 4 numa_nodes n2
}

test_a_lost_report_comes_back_and_the_admins_text_stays() {
	scontrol update NodeName=n1 InstanceType=m5.large
	await prints 4 numa_nodes n1
	has "$(scontrol show node n1)" 'InstanceType=m5.large/snuma1:'
}

test_a_hard_job_waits_for_a_host_that_has_never_booted_until_topology_describes_it() {
	job=$(batch -p cloud -c4 --numa-scope=numa true 2>note)
	has "$(<note)" 'waits until hosts in partition cloud have booted'
	sleep 3
	in_state "$job" PENDING
	set_numa 'NodeName=c1 Topology=hardware.xml'
	await in_state "$job" CONFIGURING
	is "$(planned "$job")" '0 c1 0-3 0'
	refused 'largest NUMA node in partition cloud has 4' sbatch -p cloud -c5 --numa-scope=numa --wrap true
	scontrol update NodeName=c1 State=POWER_DOWN_FORCE
}

test_defaults_are_set_for_the_cluster_and_for_a_partition() {
	set_numa DefaultDist=balance 'PartitionName=other DefaultScope=l3 DefaultMem=local'
	is "$(bound -w n1 -n2 | cut -d' ' -f4 | xargs)" '0 2'
	has "$(snuma job "$(hold -p other)")" '--numa-scope=l3 --numa-dist=balance --numa-mem=local'
	refused 'numa.conf makes that option a default' sbatch -p other -c3 --wrap true
	hold -p other -c3 --numa-scope=none >/dev/null
}

test_jobs_fill_busy_domains_first_or_idle_ones() {
	set_numa 'PartitionName=other Fill=idle'
	hold -w n1 >/dev/null
	is "$(planned "$(hold -w n1)")" '0 n1 1 0'
	is "$(planned "$(hold -w n1 -p other)")" '0 n1 8 2'
}

test_off_and_observe_leave_the_choice_to_stock_slurm() {
	held=$(batch --hold -p other --numa-scope=l3 "$TELL")
	set_numa Mode=observe 'PartitionName=other Mode=off'
	hold -w n1 -c3 >/dev/null
	is "$(planned "$(hold -w n1 -c4)")" ''
	controller_logged 'has CPUs 3-6 (NUMA 0-1) on n1, and would have had CPUs 4-7 (NUMA 1)'
	is "$(bound -p other -w n2)" '0 n2'
	refused 'not on in partition other' sbatch -p other --numa-scope=l3 --wrap true

	# A hard job that was there before is not run unbound, and is not lost.
	scontrol release "$held"
	finish "$(batch -p other -t1 true)"
	in_state "$held" PENDING
	set_numa
	has "$(finish "$held")" '0 n1 '
}

test_a_partition_that_is_off_still_spares_a_local_job() {
	set_numa 'PartitionName=other Mode=off'
	hold -w n1 --mem=6G --numa-mem=local >/dev/null
	must_wait -p other -w n1 --mem=4G
	is "$(field "$(hold -p other --mem=4G)" nodelist)" n2
}

test_a_bad_line_gets_one_message_and_jobs_go_on() {
	held=$(batch --hold --numa-scope=l3 "$TELL")
	while IFS='|' read -r line message; do
		log_start=$(wc -l <"$SNUMA_SANDBOX/log/slurmctld")
		set_numa "$line"
		is "$(controller_log | grep -cF -- "$message")" 1
	done <<-'END'
		Mode=maybe|numa.conf: Mode=maybe: use on, observe or off
		PartitionName=main DefaultScope=rack|PartitionName=main DefaultScope=rack: unknown level
		PartitionName=mian Mode=off|PartitionName=mian, and there is no such partition
		NodeName=c1 Topology=absent.xml|absent.xml: No such file
		KernelReserve=lots|KernelReserve=lots: use a percentage
		Colour=red|unrecognized key: Colour
	END
	is "$(bound -w n1)" '0 n1'
	scontrol release "$held"
	is "$(finish "$held")" '0 n1 0 0'
	has "$(snuma nodes 2>&1)" 'unrecognized key: Colour'
}

test_line_ends_letter_case_and_blanks_do_not_matter() {
	set_numa $'\r' $'  defaultdist = BALANCE  # spread\r' $'partitionname=other\tDEFAULTMEM=Local \r'
	has "$(snuma job "$(hold -p other)")" 'Request: --numa-dist=balance --numa-mem=local'
}

test_local_is_refused_where_it_cannot_be_fenced() {
	refused 'no host in partition main can fence memory' \
		"$checkout/contrib/sandbox" run --nodes 1 --topology host -- sbatch --numa-mem=local --wrap true
}

test_old_line_ends_and_a_byte_order_mark_do_not_matter() {
	printf '\xef\xbb\xbf# ours\rAudit=yes\rDefaultScope=l3\xc2\xa0\r' >mac.conf
	configure numa.conf "$(<mac.conf)"
	reconfigure
	has "$(snuma job "$(hold)")" 'Request: --numa-scope=l3'
	iconv -t UTF-16 <<<'Audit=yes' >"$SNUMA_SANDBOX/numa.conf"
	has_output 'save it as UTF-8' snuma doctor
}

run_tests

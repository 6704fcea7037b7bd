#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Placement by unit. Eight hosts of 8 cores of 2 threads lie in four enclosures and two racks.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

TREE=('SwitchName=e1 Nodes=n[1-2]' 'SwitchName=e2 Nodes=n[3-4]' 'SwitchName=e3 Nodes=n[5-6]'
	'SwitchName=e4 Nodes=n[7-8]' 'SwitchName=r1 Switches=e[1-2]' 'SwitchName=r2 Switches=e[3-4]')
SPINES=('SwitchName=spine1 Switches=r[1-2]' 'SwitchName=spine2 Switches=r[1-2]')
devices=${TMPDIR:-/tmp}/snuma-gpus.$UID
mkdir -p "$devices" && ln -sf /dev/null "$devices/gpu0" && ln -sf /dev/null "$devices/gpu1"
slurm_conf='TopologyPlugin=topology/tree
DefMemPerCPU=100
Licenses=tool:9
GresTypes=gpu
NodeName=n[1-8] Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=low Nodes=ALL PriorityTier=1
PartitionName=aside Nodes=ALL PriorityTier=2 PreemptMode=OFF'
numa_conf='UnitTypes=enclosure,rack,hall
PartitionName=main AllowExclusiveUnits=ALL
PartitionName=low AllowExclusiveUnits=ALL
PartitionName=aside Mode=off'
cluster --nodes 8 --topology 'package:1 numa:2(memory=8GB) l3:1 core:4 pu:2' \
	--topology-conf <(printf '%s\n' "${TREE[@]}" "${SPINES[@]}") \
	--gres-conf <(echo "Name=gpu File=$devices/gpu[0-1]")

hosts() {
	field "$(hold "$@")" nodelist
}

# fill HOST=CPUS...: leaves so many CPUs free on each.
fill() {
	local item
	for item; do hold -w "${item%=*}" -c $((16 - ${item#*=})) "${options[@]}"; done
}
options=()

# The tasks that srun really starts in each enclosure.
by_enclosure() {
	bound "$@" | awk '{ n[int((substr($2, 2) + 1) / 2)]++ } END { print n[1] + 0, n[2] + 0, n[3] + 0, n[4] + 0 }'
	await prints '' squeue -h -t running,completing -n sh
}

test_lsfs_results_hold_for_the_tasks_that_run() {
	fill n1=0 n2=4 n3=2 n4=4 n5=6 n6=2 n7=0 n8=0 >/dev/null
	while read -r tasks cu expected; do
		is "$cu: $(by_enclosure -n"$tasks" --cu="$cu" </dev/null)" "$cu: $expected 0"
	done <<-END
		4 pref=minavail 4 0 0
		6 pref=minavail 4 2 0
		6 pref=maxavail 0 0 6
		10 pref=maxavail 0 2 8
		6 balance 0 6 0
		10 balance 0 5 5
		14 balance 4 5 5
		4 balance:pref=maxavail 0 0 4
	END
	must_wait -n9 --cu=maxcus=1
	must_wait -n16 --cu=usablecuslots=7
}

test_a_job_that_cons_tres_commits_keeps_its_units() {
	fill n1=0 n2=4 n3=2 n4=4 n5=6 n6=2 n7=0 n8=0 >/dev/null
	for more in -Ltool --gpus-per-node=1; do
		is "$(by_enclosure -n10 --cu=balance $more)" '0 5 5 0'
		is "$(by_enclosure -n8 --cu=maxcus=1 $more)" '0 0 8 0'
		must_wait -n9 --cu=maxcus=1 $more
	done
}

test_gpus_follow_the_tasks_of_a_balanced_job() {
	gpus() {
		timeout "$PATIENCE" srun --gpus-per-task=1 --cu=type=rack:balance "$@" \
			sh -c 'echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES' | sort | xargs
		await prints '' squeue -h -t running,completing -n sh
	}
	fill n1=0 n3=0 n5=0 n7=0 n8=0 >/dev/null
	is "$(gpus -n3 -x n4)" 'n2 0 n2 1 n6 0'
	hold -w n2 --gpus=1 >/dev/null
	is "$(gpus -n3 -x n4)" 'n2 1 n6 0 n6 1'
	hold -w n4 --gpus=1 >/dev/null
	is "$(gpus -n3)" 'n2 1 n4 1 n6 0'
}

test_several_grains_in_one_request() {
	fill n1=0 n3=0 n5=0 n7=0 n8=0 >/dev/null
	is "$(by_enclosure -n20 --cu=type=rack:maxcus=1:type=enclosure:balance)" '10 10 0 0'
	must_wait -n33 --cu=type=rack:maxcus=1:type=enclosure:balance
	is "$(by_enclosure -n33 --cu=type=rack:maxcus=2:type=enclosure:balance)" '11 11 11 0'
}

test_slots_are_tasks_that_really_fit() {
	for host in n1 n2; do hold -w $host -n2 -c4 --numa-dist=balance:numa >/dev/null; done
	is "$(hosts -n2 -c6 --numa-scope=numa --cu=maxcus=1)" n3
	for host in n5 n6; do hold -w $host --gpus=1 >/dev/null; done
	is "$(hosts -x 'n[1-4]' -n3 --gpus-per-task=1 --cu=maxcus=1)" 'n[7-8]'
	is "$(snuma units --json -c6 --numa-scope=numa | jq '.units[0].units[0].units[0].free_slots')" 0
	is "$(snuma units --json -c6 | jq '.units[0].units[0].units[0].free_slots')" 2
}

test_whole_units_by_count() {
	hold -w n1 >/dev/null
	job=$(batch --cu=count=2 'srun sh -c "echo \$SLURMD_NODENAME" | sort | xargs; echo $SLURM_JOB_CPUS_PER_NODE')
	is "$(finish "$job")" $'n3 n4 n5 n6\n16(x4)'
	await prints 1 bash -c 'squeue -h | wc -l'
	is "$(bound --cu=type=rack:count=1 | cut -d' ' -f2 | xargs)" 'n5 n6 n7 n8'
	must_wait --cu=count=4
	refused 'has no 5 whole units' sbatch --cu=count=5 --wrap true
	refused 'leave out -N' sbatch -N3 --cu=count=2 --wrap true
	has "$(snuma place --cu=count=1)" 'Type enclosure: e2 (2 tasks)'
}

test_excl_keeps_every_other_job_out_across_a_restart() {
	hold -w n1 >/dev/null
	job=$(hold --cu=excl)
	is "$(field "$job" nodelist)" n3
	for _ in before after; do
		for more in -n1 -Ltool -paside --overcommit; do
			must_wait -w n3 $more
			must_wait -w n4 $more
		done
		reconfigure
	done
	has "$(snuma units | grep e2)" "kept for job $job"
	waiting=$(batch -w n4 true)
	has "$(snuma why "$waiting")" 'in a unit that a job has to itself'
	release "$job"
	finish "$waiting"
}

test_excl_needs_the_sites_leave() {
	configure numa.conf Audit=yes
	reconfigure
	refused 'the site does not let you keep other jobs out in partition main' sbatch --cu=excl --wrap true
}

test_backfill_keeps_a_unit_for_the_job_that_waits() {
	for end in n1=60 n3=10 n5=40 n7=50; do hold -w "${end%=*}" -t "${end#*=}" >>held; done
	job=$(batch -t5 --cu=excl true)
	await prints 'n[3-4]' field "$job" schednodes
	is "$(($(date -d "$(field "$job" starttime)" +%s) / 60))" "$(($(date -d "$(field "$(sed -n 2p held)" endtime)" +%s) / 60))"
	long=$(batch -w n4 -t30 'sleep 600')
	finish "$(batch -w n4 -t2 true)"
	in_state "$long" PENDING
	has "$(snuma why "$job")" 'There would be room now without --cu=excl'
	release "$(sed -n 2p held)"
	finish "$job"
}

test_preemption_frees_one_unit_and_no_more() {
	set_slurm PreemptType=preempt/partition_prio PreemptMode=CANCEL
	reconfigure
	for host in n1 n3 n5; do hold -w $host >/dev/null; done
	options=(-p low)
	fill n2=0 n4=0 n6=0 n7=0 n8=0 >/dev/null
	job=$(batch -N2 --ntasks-per-node=16 --cu=maxcus=1 'sleep 600')
	await in_state "$job" RUNNING
	is "$(field "$job" nodelist) $(squeue -h -p low | wc -l)" 'n[7-8] 3'
	release "$job"

	victim=$(hold -p low -w n7 --cu=excl)
	await in_state "$(batch -w n8 'sleep 600')" RUNNING
	in_state "$victim" PREEMPTED
}

test_plain_jobs_take_the_fewest_units_and_leave_whole_ones() {
	hold -w n1 >/dev/null
	hold -w n7 -c16 >/dev/null
	is "$(hosts -N2 --exclusive)" 'n[3-4]'
	is "$(hosts --exclusive)" n2
	is "$(hosts --exclusive)" n8
	job=$(hold -n20)
	has "$(snuma job "$job")" $'Type rack: r2 (20 tasks)\n  Type enclosure: e3 (20 tasks)'
}

test_units_follow_hosts_that_go_down_and_return() {
	scontrol update nodename=n1,n3,n5,n7 state=drain reason=test
	job=$(batch -N2 --cu=maxcus=1 'echo $SLURM_JOB_NODELIST')
	has "$(snuma why "$job")" 'type enclosure has 4 of 4 units with room, for 1, 1, 1 and 1'
	scontrol update nodename=n5 state=resume
	is "$(finish "$job")" 'n[5-6]'
	scontrol update nodename=n1,n3,n7 state=resume
}

test_what_can_never_be_met_is_refused() {
	refused 'there is no type row; use enclosure, rack or hall' sbatch --cu=type=row --wrap true
	refused 'units with room, for 32, 32, 32 and 32' sbatch -n33 --cu=maxcus=1 --wrap true
	refused 'for the finest type in the request' sbatch --cu=type=rack:balance:type=enclosure --wrap true
	refused 'balance does not go with usablecuslots' sbatch --cu=balance:usablecuslots=2 --wrap true
	refused 'the largest NUMA node' sbatch -c9 --numa-scope=numa --cu=maxcus=1 --wrap true
	SBATCH_CU=type=row refused 'there is no type row' sbatch --wrap true
}

test_no_job_spans_switches_that_are_not_joined() {
	configure topology.conf "${TREE[@]}"
	reconfigure
	fill n1=0 n2=0 n5=0 n6=0 >/dev/null
	must_wait -N3
	must_wait -N3 --cu=pref=maxavail
	is "$(hosts -N2)" 'n[3-4]'
}

test_blocks_are_units() {
	configure topology.conf 'BlockName=a Nodes=n[1-2]' 'BlockName=b Nodes=n[3-4]' \
		'BlockName=c Nodes=n[5-6]' 'BlockName=d Nodes=n[7-8]' BlockSizes=2,4
	set_slurm TopologyPlugin=topology/block
	reconfigure
	hold -w n1 >/dev/null
	is "$(hosts -N2 --cu=excl)" 'n[3-4]'
	is "$(hosts --cu=type=rack:count=1)" 'n[5-8]'
	must_wait -w n4
}

test_units_can_be_listed_in_numa_conf_and_hosts_can_join() {
	configure numa.conf Audit=yes UnitTypes=shelf,Row DefaultUnitType=row 'UnitName=a Type=shelf Nodes=n[1,8]' \
		'UnitName=b Type=shelf Nodes=n2,extra' 'UnitName=all Type=row Units=a,b'
	set_slurm TopologyPlugin= MaxNodeCount=12
	sed -i '/^TopologyPlugin=/d' "$SLURM_CONF"
	reconfigure
	is "$(hosts -N2 --cu=type=shelf:maxcus=1)" 'n[1,8]'
	has "$(snuma doctor)" 'the host is in no unit'
	scontrol create nodename=extra cpus=2 realmemory=1000 state=cloud
	await has_output 'n2,extra' snuma units
	await has_output 'on nodes extra,n2' sbatch --test-only -N2 -x n1 --cu=type=shelf:maxcus=1 --wrap true
	scontrol delete nodename=extra
}

test_a_fault_in_the_units_names_its_line() {
	while IFS='|' read -r message lines; do
		configure numa.conf UnitTypes=a,b "${lines//;/$'\n'}"
		has "$(snuma units 2>&1 || true)" "$message"
	done <<-END
		UnitName=y: host n2 is in x too|UnitName=x Type=a Nodes=n[1-2];UnitName=y Type=a Nodes=n2
		UnitName=x: there is no Type=c; use a or b|UnitName=x Type=c Nodes=n1
		UnitName=y: it lies within x, so that is a loop|UnitName=x Type=a Units=y;UnitName=y Type=b Units=x
		UnitName=x: its member y is not of a finer type|UnitName=x Type=a Units=y;UnitName=y Type=b Nodes=n1
		UnitName=x: only a part of it is in y|UnitName=x Type=a Nodes=n[1-2];UnitName=y Type=b Nodes=n1
		UnitName=y: there is no unit z|UnitName=y Type=b Units=z
		UnitName=x: it has two lines|UnitName=x Type=a Nodes=n1;UnitName=x Type=a Nodes=n2
		DefaultUnitType=c: use one of|DefaultUnitType=c
	END
	configure numa.conf Audit=yes
	configure topology.conf 'SwitchName=a Nodes=n[1-5]' 'SwitchName=b Nodes=n[5-8]' 'SwitchName=top Switches=a,b'
	reconfigure
	hold -N6 >/dev/null
	controller_logged 'SwitchName=b: host n5 is in a too'
	has "$(snuma doctor)" 'SwitchName=b: host n5 is in a too'
	refused 'the cluster has no units' sbatch --cu=balance --wrap true
}

run_tests

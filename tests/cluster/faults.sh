#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Daemons that die, restart or change, with jobs running. Hosts have 4 NUMA nodes (8 GiB) x 4 cores.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='SlurmctldTimeout=4
BatchStartTimeout=2'
cluster --nodes 2 --topology 'package:2 group:2 [numa(memory=8589934592)] l3:1 core:4 pu:1'

HARD=(--numa-scope=numa --numa-mem=local)

all_registered() {
	[[ ! $(sinfo -h -t unknown,no_respond -o %N) && $(scontrol show node) != *SlurmdStartTime=None* ]]
}

restart() {
	sandbox-daemon stop "$@"
	sleep 1 # Slurm tells one slurmd from the next by the second of its start
	sandbox-daemon start "$@"
	await all_registered
}

# Four local jobs fill the nodes of n1, so that a fifth has to wait.
fill_n1() {
	local _
	for _ in 1 2 3 4; do hold -w n1 --mem=5G "${HARD[@]}"; done
}

n1_is_still_full() {
	must_wait -w n1 --mem=3G "${HARD[@]}"
	is "$(snuma nodes --json n1 | jq -c '[.hosts[0].numa_nodes[].free_memory_mib] | unique')" '[2827]'
}

test_a_restart_and_a_reconfigure_keep_what_is_promised() {
	job=$(fill_n1 | tail -n 1)
	restart slurmctld n1
	n1_is_still_full
	reconfigure
	n1_is_still_full
	is "$(bound --jobid="$job")" '0 n1 12 3'
}

# Slurm finds a lost launch or end when the host next registers, and then holds or delays the job.
hurry() {
	local job
	restart n1 n2
	for job in $(squeue -h -r -t pending -o %i); do
		scontrol release "$job" && scontrol update JobId="$job" StartTime=now
	done 2>/dev/null
	sleep 2
	queue_is_empty
}

# Each job claims its CPUs with mkdir while it runs, so a core that is given twice shows.
test_kill_9_at_random_moments_loses_and_doubles_nothing() {
	cat >job.sh <<-'END'
		#!/bin/bash
		cpus=$(tr , '\n' <<<"$SNUMA_CPUS" | awk -F- '{ for (i = $1; i <= $NF; i++) print i }')
		[[ $cpus && ($1 == plain || $SNUMA_MEMS == [0-3]) ]] || echo "$SLURM_JOB_ID is unbound" >>faults
		for cpu in $cpus; do mkdir "$SLURMD_NODENAME.$cpu" || echo "$SLURM_JOB_ID shares $cpu" >>faults; done
		trap 'for cpu in $cpus; do rmdir "$SLURMD_NODENAME.$cpu"; done' EXIT
		sleep 0.$((RANDOM % 9))
		echo "$1 $SLURM_ARRAY_TASK_ID" >>ran
	END
	sbatch -Q -o /dev/null --array=1-30 -c3 --mem=3G "${HARD[@]}" job.sh hard
	sbatch -Q -o /dev/null --array=1-30 -c2 --mem=1G -J second job.sh plain
	await grep -qa second "$SNUMA_SANDBOX/state/job_state"
	RANDOM=1
	for daemon in slurmctld n1 slurmctld n2 slurmctld n1; do
		sleep "1.$((RANDOM % 10))"
		sandbox-daemon kill "$daemon"
		sandbox-daemon start "$daemon"
	done
	PATIENCE=$((3 * PATIENCE)) await hurry
	[[ ! -e faults ]] || fail "$(<faults)"
	is "$(sort -u ran | wc -l)" 60
	is "$(snuma nodes --json | jq -c '[.hosts[].numa_nodes[] | [.free_cores, .free_memory_mib]] | unique')" '[[4,7947]]'
	hold -N2 -n8 -c4 --mem=31000M "${HARD[@]}" >/dev/null
}

test_a_backup_controller_takes_over_the_ledger() {
	unshare --uts true || skip "a second controller needs a host name of its own"
	configure slurm.conf "$(sed '/^SlurmctldHost=/a SlurmctldHost=backup(127.0.0.2)' "$SLURM_CONF")"
	reconfigure
	sed 's/slurmctld.pid/backup.pid/' "$SLURM_CONF" >"$SNUMA_SANDBOX/backup.conf"
	SNUMA_LOOPBACK=127.0.0.2 unshare --uts sh -c 'hostname backup; exec slurmctld -D -f "$SNUMA_SANDBOX/backup.conf"' &>backup &
	await grep -q 'running in background mode' backup
	job=$(fill_n1 | tail -n 1)
	sandbox-daemon stop slurmctld
	await grep -q 'Running as primary' backup
	n1_is_still_full
	release "$job"
	is "$(bound -w n1 --mem=5G "${HARD[@]}")" '0 n1 12 3'

	# The backup goes first: while it stands down it can lose signals and registrations.
	kill $!
	await test ! -d /proc/$!
	sandbox-daemon start slurmctld
	await all_registered
	hold -w n1 --mem=5G "${HARD[@]}" >/dev/null
	n1_is_still_full
}

n2_shows() {
	[[ $(snuma nodes n2) == *"$1"* ]]
}

test_a_host_that_returns_with_another_numa_mode_runs_no_step_unbound() {
	hard=$(hold -w n2 -c2 "${HARD[@]}")
	plain=$(hold -w n2 -c2)
	lstopo-no-graphics -i 'package:2 [numa(memory=17179869184)] l3:2 core:4 pu:1' --of xml "$SNUMA_SANDBOX/n2.xml"
	restart n2
	refused 'the plan was made for other hardware' srun --jobid="$hard" true
	srun --jobid="$plain" true
	await n2_shows '2 NUMA nodes'
	is "$(bound -w n2 -c8 "${HARD[@]}")" '0 n2 8-15 1'
	is "$(sinfo -h -t drain -o %N)" ''
	rm "$SNUMA_SANDBOX/n2.xml"
	restart n2
}

test_a_host_without_our_task_plugin_takes_plain_jobs_only() {
	early=$(hold -w n2 "${HARD[@]}")
	grep -v ^TaskPlugin= "$SLURM_CONF" >"$SNUMA_SANDBOX/without.conf"
	[[ $(scontrol show config) != *SLURM_VERSION*=\ 26.* ]] || scontrol update NodeName=n2 InstanceType=none
	SLURM_CONF=$SNUMA_SANDBOX/without.conf restart n2
	await n2_shows 'shape not known'
	refused 'TaskPlugin lacks task/numa' srun --jobid="$early" true
	refused 'has reported its shape' sbatch -w n2 "${HARD[@]}" --wrap true
	is "$(bound -w n2)" '0 n2'
	fill_n1 >/dev/null
	must_wait --mem=5G "${HARD[@]}"
	restart n2
}

test_a_full_log_disk_stops_nothing() {
	set_slurm SlurmctldLogFile=/dev/full SlurmdLogFile=/dev/full
	restart slurmctld n1
	is "$(finish "$(batch -w n1 -c2 "${HARD[@]}" "$TELL")")" '0 n1 0-1 0'
}

test_switching_off_and_on_again_with_jobs_running() {
	running=$(fill_n1 | tail -n 1)
	waiting=$(batch -w n1 --mem=5G "${HARD[@]}" "$TELL")
	held=$(batch --hold "${HARD[@]}" "$TELL")
	plain=$(batch --begin=now+600 --numa-dist=balance true)

	configure numa.conf Mode=off
	reconfigure
	is "$(snuma hold | xargs)" "$waiting $held"
	set_slurm SelectType=select/cons_tres JobSubmitPlugins= TaskPlugin=task/none
	sed -i /^JobSubmitPlugins=/d "$SLURM_CONF"
	restart slurmctld n1 n2
	is "$(squeue -h -t running | wc -l) $(field "$waiting" reason) $(field "$plain" reason)" '4 JobHeldAdmin BeginTime'
	# A hard job that slips through fails with the reason.
	slipped=$(batch -w n2 "${HARD[@]}" true)
	await in_state "$slipped" FAILED
	has "$(<"$slipped.out")" 'TaskPlugin lacks task/numa'
	unplanned=$(hold -w n2 --mem=6G)

	cp slurm.conf.before "$SLURM_CONF"
	cp numa.conf.before "$SNUMA_SANDBOX/numa.conf"
	restart slurmctld n1 n2
	await n2_shows 'NUMA nodes'
	n1_is_still_full
	# A job that started before us may have its memory on any node.
	must_wait -w n2 --mem=3G "${HARD[@]}"
	release "$unplanned" "$running"
	scontrol release "$waiting"
	is "$(finish "$waiting")" '0 n1 12 3'
}

run_tests

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# snuma why, place, log and doctor. Hosts have 2 NUMA nodes (8 GiB) x 4 cores.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

TOPOLOGY='package:1 group:2 [numa(memory=8589934592)] l3:1 core:4 pu:1'
slurm_conf='DefMemPerCPU=100'
cluster --nodes 4 --topology "$TOPOLOGY"

NASTY=$'<b>&"\e[2J\n{"job":1,\xff'
log=${SNUMA_SANDBOX:-}/log/numa.log

# n1 is full, n2 has 3 + 3 cores free and n3 has 2 + 2, and n4 is drained.
crowd() {
	hold -w n1 -c8 >/dev/null
	hold -w n2 -n2 --numa-dist=balance:numa -t 60 >/dev/null
	hold -w n3 -n4 --numa-dist=balance:numa -t 90 >/dev/null
	scontrol update NodeName=n4 State=DRAIN Reason=test
	trap 'scontrol update NodeName=n4 State=RESUME' EXIT
}

test_why_counts_hosts_and_names_the_nearest_miss_and_the_option() {
	crowd
	job=$(batch -c4 --numa-scope=numa --numa-mem=interleave true)
	await has_output 'would start without --numa-scope=numa' scontrol show job "$job"
	has "$(scontrol show job "$job")" '2 hosts: no room for --numa-scope=numa; 1 host: too few free CPUs'
	is "$(snuma why "$job" | sed '1,3d; s/ by [0-9T:-]*/ by T/; s/Job [0-9]*/Job J/')" \
		'  Partition main has no room now:
    HOSTS  REASON
        2  no room for --numa-scope=numa
        1  too few free CPUs
        1  down, drained or not responding
  Nearest miss: n2, with no room for --numa-scope=numa.
    6 CPUs and 15.8 GiB are free, at most 3 CPUs in one NUMA node.
    Job J ends there by T.
  There would be room now without --numa-scope=numa.
  Running jobs leave room by T, if no other job comes first.'
	is "$(snuma why --json "$job" | jq -c '.jobs[0].partitions[0] | [.reasons[].reason, .nearest_miss.host]')" \
		'["scope","cpus","down","n2"]'
	has "$(snuma why)" 'The controller says: 2 hosts'
}

test_the_short_form_goes_when_the_job_starts() {
	blocker=$(hold -w n1 -n2 --numa-dist=balance:numa)
	job=$(batch --hold -w n1 -c4 --numa-scope=numa 'sleep 600')
	has "$(snuma why "$job")" 'JobHeldUser'
	scontrol release "$job"
	await has_output snuma-waits field "$job" system_comment
	release "$blocker"
	await in_state "$job" RUNNING
	[[ $(field "$job" system_comment) =~ ^'snuma1{'[^\ ]*$ ]] || fail "$(field "$job" system_comment)"
	has "$(snuma why "$job")" 'It is not waiting'
}

test_why_knows_the_memory_rule_and_the_sites_defaults() {
	hold -w n1 -n2 --mem=12G --numa-mem=local --numa-dist=balance:numa >/dev/null
	hold -w n2 --mem=7G --numa-mem=local >/dev/null
	hold -w n2 --mem=7G --numa-mem=local >/dev/null
	job=$(batch -w n2 --mem=1900M true)
	has "$(snuma why "$job")" '1  memory promised to local jobs'
	configure numa.conf DefaultMem=local
	reconfigure
	job=$(batch -w n1 --mem=3G true)
	await has_output 'There would be room now without --numa-mem=local' snuma why "$job"
}

test_place_foretells_what_the_controller_does() {
	crowd
	while read -ra options; do
		snuma place --json "${options[@]}" |
			jq -r '.hosts[] | .name as $host | .tasks[] | "\(.task) \($host) \(.cpus) \(.mems)"' >foretold
		job=$(hold "${options[@]}")
		is "$(planned "$job")" "$(<foretold)"
		release "$job"
	done <<-'END'
		-c3
		-n3 -c2 --numa-scope=numa
		-N2 -n4 --numa-dist=balance --mem=1G --numa-mem=local
		-w n3 -n2 --affinity=core(1,exclusive=(numa,injob))
	END
	has "$(snuma place -c4 --numa-scope=numa)" 'There would be room now without --numa-scope=numa'
	refused 'the largest NUMA node in partition main has 4' snuma place -c5 --numa-scope=numa
	has "$(snuma place -w n2 -n2 -c2)" '#00.'
}

test_place_needs_no_cluster() {
	is "$(SLURM_CONF=/nowhere snuma place --topology "$TOPOLOGY" -n2 -c2 --mem=2G --numa-exclusive=numa:all)" \
		'2 tasks of 2 CPUs in that topology: --numa-exclusive=numa:all

  host1: CPUs 0-7, memory preferred on NUMA 0-1 (1 GiB on 0, 1 GiB on 1)
    TASK  CPUS  MEMS
       0  0-1   0
       1  4-5   1
  NUMA  CPUS  FREE CORES             FREE MEMORY  HOLDERS
     0  0-3       0 of 4      6.7 GiB of 7.7 GiB  00++
     1  4-7       0 of 4      6.7 GiB of 7.7 GiB  11++

A core shows the rank of its task in base 36, + if the job holds it idle, and # if another job does.'
	is "$(snuma place --json --topology "$TOPOLOGY" --topology 'package:1 core:2 pu:1' -N2 -n10 | jq -c '[.hosts[].cpus]')" '["0-7","0-1"]'
	refused 'hwloc cannot read' snuma place --topology /etc/passwd
	refused 'use a number from 1' snuma place --topology "$TOPOLOGY" -n 99999999999
	refused 'too few CPUs' snuma place --topology "$TOPOLOGY" -c9
}

test_the_log_tells_a_jobs_story_after_it_has_ended() {
	blocker=$(hold -w n1 -n2 --numa-dist=balance:numa)
	job=$(batch -J solver -w n1 -c4 --numa-scope=numa 'srun true; srun -n1 -c4 --numa-scope=core true; true')
	await has_output wait snuma log "$job"
	release "$blocker"
	await has_output release snuma log "$job"
	is "$(snuma log --json "$job" | jq -r '.events[].event' | xargs)" 'wait start binding binding refusal release'
	has "$(snuma log "$job")" "start    job $job (solver) of $(id -un) in main on n1, --numa-scope=numa
    n1: 1 task, CPUs 0-3, NUMA 0"
	has "$(snuma log "$job")" "binding  job $job.0 on n1, CPUs 0-3, NUMA 0: 1 task, each in its slot"
	has "$(snuma log "$job")" "release  job $job on n1: COMPLETED"
	refused 'the log has nothing of job 99999' snuma log 99999

	job=$(batch --array=3-4 true)
	await has_output release snuma log "${job}_3"
	sbatch -c9 --numa-scope=numa --wrap true 2>/dev/null && fail accepted
	await has_output 'a task needs 9 CPUs' snuma log
}

test_the_log_survives_logrotate_and_a_damaged_line() {
	first=$(hold)
	await has_output start snuma log "$first"
	printf '%s\n' "$log {" compress 'rotate 2' nocreate '}' >rotate.conf
	chmod 644 rotate.conf
	logrotate --force --state=state rotate.conf
	printf '{"v":1,"job":%s,"ti' "$first" >"$log"
	release "$first"
	await has_output release snuma log "$first"
	is "$(snuma log --json "$first" 2>errors | jq -r '.events[].event' | xargs)" 'start release'
	has "$(<errors)" '1 damaged'
	sed -i 1d "$log"
}

test_a_log_that_cannot_be_written_stops_no_job() {
	mkfifo stuck
	configure numa.conf "LogFile=$PWD/missing/numa.log"
	reconfigure
	release "$(hold)"
	await controller_logged "cannot write $PWD/missing/numa.log"
	mkdir missing
	release "$(hold)"
	await has_output '"event":"lost"' cat missing/numa.log

	# Nobody reads this pipe, so the writer hangs once it is full.
	configure numa.conf "LogFile=$PWD/stuck"
	reconfigure
	for _ in {1..100}; do
		scancel "$(hold -J "$(printf %01000d 0)")"
	done
	timeout 2 cat stuck >/dev/null || true
}

test_a_users_text_stays_text() {
	job=$(hold -w n1 -J "$NASTY")
	await has_output start snuma log "$job"
	for command in "job $job" "why $job" "log $job" "nodes --svg n1"; do
		# shellcheck disable=SC2086 # several words
		snuma $command >text
		has "$(<text)" '?[2J?{'
		! grep -qP '[\x1b\xff]' text || fail "$command"
	done
	is "$(xmllint --xpath 'string(//*[contains(text(), "2J")])' text)" "job $job <b>&\"?[2J?{\"job\":1,?"
	is "$(snuma job --json "$job" | jq -r '.jobs[0].name')" '<b>&"?[2J?{"job":1,?'
	jq -e . "$log" >/dev/null
	snuma place --svg -n2 | xmllint --noout -
}

test_private_data_holds_in_every_command() {
	((EUID == 0)) || skip "it takes root to be another user"
	nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; }
	set_slurm PrivateData=jobs
	reconfigure
	secret=$(hold -J secret -N4 -n8 --numa-dist=balance:numa)
	waiting=$(batch -J secret -c4 --numa-scope=numa true)
	own=$(nobody sbatch --parsable -c4 --numa-scope=numa --wrap true)
	await has_output 'The controller says: 4 hosts: no room for --numa-scope=numa' nobody snuma why "$own"
	has "$(nobody snuma why "$own")" '4  in use by jobs that you may not see'
	for command in nodes 'nodes --json' 'nodes --svg' job "job $secret" why "why $waiting" 'place -c2' log \
		"log $secret" "log --file $log" doctor "job --hostfile $secret"; do
		# shellcheck disable=SC2086 # several words
		nobody snuma $command >seen 2>/dev/null || true
		! grep -E "secret|(job|Job|\"id\":) ?($secret|$waiting)\b" seen || fail "$command"
	done
}

# finds TEXT: snuma doctor fails, and says so with a way to mend it.
finds() {
	local output
	output=$(snuma doctor 2>&1) && fail "it is content: $output"
	has "$(grep -A1 -F -- "$1" <<<"$output")" 'To mend: '
}

test_doctor_is_content_with_a_sound_cluster() {
	hold -n2 --numa-mem=local >/dev/null
	# The sandbox has no cgroups.
	is "$(snuma doctor --json | jq -r '.checks[].findings[].text' | grep -v task/cgroup)" ''
	is "$(snuma doctor --json | jq -c '[.sound, (.checks | length)]')" '[true,6]'
}

test_doctor_finds_missing_lines_on_a_login_host() {
	cp "$SNUMA_SANDBOX"/*.conf .
	export SLURM_CONF=$PWD/slurm.conf
	sed -i 's,^TaskPlugin=.*,TaskPlugin=task/cgroup,; /^JobSubmitPlugins/d; s,cons_tres_numa,cons_tres,' slurm.conf
	echo '# optional spank_numa.so' >plugstack.conf
	echo 'Fill=sideways' >numa.conf
	finds "this machine's SelectType is select/cons_tres"
	finds "this machine's TaskPlugin lacks task/numa"
	finds 'JobSubmitPlugins lacks numa'
	finds 'plugstack.conf does not load spank_numa.so'
	finds 'cgroup.conf lacks ConstrainCores=yes'
	finds 'Fill=sideways: use busy or idle'
	mkdir plugstack.conf.d && cp "$SNUMA_SANDBOX/plugstack.conf" plugstack.conf.d/numa.conf
	echo "include $PWD/plugstack.conf.d/*.conf" >plugstack.conf
	is "$(snuma doctor | grep -c 'does not load')" 0
}

test_doctor_finds_a_missing_or_mismatched_plugin() {
	IFS=: read -r slurms ours < <(sed -n 's/^PluginDir=//p' "$SLURM_CONF")
	cp "$SNUMA_SANDBOX"/*.conf .
	export SLURM_CONF=$PWD/slurm.conf
	sed -i "s,^PluginDir=.*,PluginDir=$slurms:$PWD," slurm.conf
	finds 'select_cons_tres_numa.so is not in PluginDir'
	sed -E 's/(for Slurm [0-9]+)\.../\1.99/' "$ours/select_cons_tres_numa.so" >select_cons_tres_numa.so
	finds '.99.'
}

test_doctor_finds_hosts_that_disagree_with_their_lines() {
	job=$(hold -w n3 --numa-scope=numa)
	trap 'rm "$SNUMA_SANDBOX"/n[1-3].xml; scancel "$job"; sandbox-daemon stop n{1..3}; sandbox-daemon start n{1..3}' EXIT
	reboot() {
		lstopo-no-graphics -i "$2" --of xml "$SNUMA_SANDBOX/$1.xml"
		sandbox-daemon stop "$1"
		sandbox-daemon start "$1"
	}
	reboot n1 'package:1 [numa(memory=17179869184)] core:4 pu:1'
	reboot n2 'package:1 [numa(memory=4294967296)] core:16 pu:1'
	reboot n3 'package:1 [numa(memory=17179869184)] core:8 pu:1'
	await has_output "n3: a hard job's plan does not fit" snuma doctor
	finds 'n1: its hardware has 4 cores and 4 CPUs'
	finds 'n2: Slurm counts 8 cores, and the hardware has 16'
	finds 'n2: Slurm counts 16 GiB for jobs, and without huge pages'
	await has_output 'shape    on n3' snuma log
}

await_hosts() {
	await prints '' sinfo -h -t unknown,no_respond -o %N
}

test_doctor_finds_a_ledger_that_has_gone_wrong() {
	configure numa.conf ''
	sandbox-daemon stop slurmctld
	SNUMA_SPY=forget sandbox-daemon start slurmctld
	trap 'sandbox-daemon stop slurmctld; sandbox-daemon start slurmctld; await_hosts; sed -i /differed/d "$SNUMA_SANDBOX/log/slurmctld"' EXIT
	await_hosts
	release "$(hold -w n2)"
	finds "n2: the controller's ledger differed"
	snuma doctor >/dev/null
	await has_output 'mismatch on n2' snuma log
}

run_tests

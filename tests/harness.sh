# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A file of tests calls cluster, defines functions test_*, and calls run_tests.
# Its arguments, if any, are the tests to run.
set -uo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
wanted=("$@")
PATIENCE=${SNUMA_PATIENCE:-60} # seconds

# cluster OPTION...: runs this file again inside a sandbox. The lines in the
# variables slurm_conf and numa_conf are added to those files.
cluster() {
	[[ ! ${SNUMA_SANDBOX:-} ]] || return 0
	exec "$checkout/contrib/sandbox" run --slurm-conf <(echo "${slurm_conf:-}") \
		--numa-conf <(printf 'Audit=yes\n%s\n' "${numa_conf:-}") "$@" -- "$(readlink -f "$0")" "${wanted[@]}"
}

fail() {
	echo "lines ${BASH_LINENO[*]}: $*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit 77
}

# is ACTUAL EXPECTED
is() {
	[[ $1 == "$2" ]] || fail "got:"$'\n'"$1"$'\n'"expected:"$'\n'"$2"
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || fail "got:"$'\n'"$1"$'\n'"which lacks: $2"
}

# refused PART COMMAND...: it fails, and exactly one line of its output has the part.
refused() {
	local output
	output=$("${@:2}" 2>&1) && fail "succeeded: ${*:2}"$'\n'"$output"
	[[ $(grep -cF -- "$1" <<<"$output") == 1 ]] || fail "got:"$'\n'"$output"$'\n'"expected once: $1"
}

await() {
	local deadline=$((SECONDS + PATIENCE))
	until "$@"; do
		((SECONDS < deadline)) || fail "waited in vain for: $*"
		sleep 0.1
	done
}

# prints EXPECTED COMMAND...
prints() {
	[[ $("${@:2}") == "$1" ]]
}

# has_output PART COMMAND...
has_output() {
	[[ $("${@:2}" 2>&1) == *"$1"* ]]
}

# field JOB NAME, by the names of squeue --Format
field() {
	squeue -h -t all -j "$1" -O "$2:" | xargs
}

in_state() {
	prints "$2" field "$1" state
}

# hold OPTION...: an allocation that must start at once. Prints its id.
hold() {
	local output
	output=$(salloc --no-shell --immediate "$@" 2>&1) || fail "salloc $*: $output"
	sed -n 's/.*Granted job allocation //p' <<<"$output"
}

# must_wait OPTION...: such a job is accepted, and cannot start now.
must_wait() {
	refused "Requested nodes are busy" salloc --no-shell --immediate "$@"
}

# batch OPTION... SCRIPT: prints the id. The job's output goes to the file ID.out.
batch() {
	sbatch --parsable --output=%j.out "${@:1:$#-1}" --wrap "${!#}"
}

# finish JOB: waits for it to complete, and prints its output.
finish() {
	await is_gone "$1"
	in_state "$1" COMPLETED || fail "job $1 is $(field "$1" state): $(cat "$1.out")"
	cat "$1.out"
}

is_gone() {
	[[ ! $(squeue -h -j "$1" 2>&1) ]]
}

release() {
	local job
	scancel "$@"
	for job; do await is_gone "$job"; done
}

# planned JOB: a line "RANK HOST CPUS MEMS" for each task, from snuma job.
planned() {
	snuma job --json "$1" | jq -r '.jobs[].hosts[] | .name as $host | .tasks[]? | "\(.task) \($host) \(.cpus) \(.mems)"'
}

# The same line from inside a task.
# shellcheck disable=SC2016 # for the task's shell
TELL='echo $SLURM_PROCID $SLURMD_NODENAME $SNUMA_CPUS $SNUMA_MEMS'

# bound SRUN-OPTION...
bound() {
	timeout "$PATIENCE" srun "$@" sh -c "$TELL" | sort -n
}

# count LIST: how many ids a list like 0-3,8 has.
count() {
	tr , '\n' <<<"$1" | awk -F- '{ n += NF > 1 ? $2 - $1 + 1 : 1 } END { print n }'
}

# The README's job, and its tasks on the sandbox's default hosts.
EXAMPLE=(-n4 -c4 --mem-per-cpu=2G --numa-scope=numa --numa-mem=local --numa-dist=balance)
EXAMPLE_TASKS=$'0 n1 0-3 0\n1 n1 16-19 1\n2 n1 32-35 2\n3 n1 48-51 3'

# A variable of our own Makefile.
setting() {
	sed -n "s/^$1 = //p" "$SNUMA_BUILD/Makefile"
}

# runs_the_example [OPTION...]: the README's job, on either host.
runs_the_example() {
	local job
	job=$(batch "$@" "${EXAMPLE[@]}" "srun sh -c '$TELL' | sort")
	is "$(finish "$job" | sed 's/n2/n1/')" "$EXAMPLE_TASKS"
	is "$(planned "$job" | sed 's/n2/n1/')" "$EXAMPLE_TASKS"
}

controller_log() {
	tail -n "+$((log_start + 1))" "$SNUMA_SANDBOX/log/slurmctld"
}

controller_logged() {
	[[ $(controller_log) == *"$1"* ]]
}

# The daemons answer again, and each slurmd has started anew and registered.
reconfigure() {
	local starts
	starts=$(($(count_starts) + $(find "$SNUMA_SANDBOX" -maxdepth 1 -name 'n*.pid' | wc -l)))
	scontrol reconfigure
	await has_restarted "$starts"
}

count_starts() {
	find "$SNUMA_SANDBOX/log" -regex '.*/n[0-9]+' -exec cat {} + | grep -c 'slurmd started on' || true
}

has_restarted() {
	(($(count_starts) >= $1)) && [[ $(sinfo -h -t unknown,no_respond -o %N) != *n* ]]
}

# configure FILE LINE...: replaces a file of the cluster until the test ends.
configure() {
	touch "$SNUMA_SANDBOX/$1"
	[[ -e $1.before ]] || cp "$SNUMA_SANDBOX/$1" "$1.before"
	printf '%s\n' "${@:2}" >"$SNUMA_SANDBOX/$1"
}

# set_slurm LINE...: replaces the lines of slurm.conf with these keys, likewise.
set_slurm() {
	local line text
	text=$(<"$SLURM_CONF")
	for line; do
		text=$(grep -iv "^${line%%=*}=" <<<"$text")$'\n'$line
	done
	configure slurm.conf "$text"
}

queue_is_empty() {
	[[ ! $(squeue -h) && ! $(sinfo -h -t completing -o %N) ]]
}

# With Audit=yes each decision compares the ledger with one that is built anew.
check_books() {
	sbatch --test-only --wrap true &>/dev/null
	! grep -hs -m 20 . "$SNUMA_SANDBOX"/sanitizer.* || return 1
	! controller_log | grep -E 'differed from|(over|under)allocated|job overflow|select_g_job_begin|underflow'
}

clean_up() {
	local file status=0
	scontrol ping &>/dev/null || sandbox-daemon start slurmctld
	check_books || status=1
	squeue -h -o %F | sort -u | xargs -r scancel
	await queue_is_empty
	((status)) || check_books || status=1
	compgen -G '*.before' >/dev/null || return $status
	for file in *.before; do
		cp "$file" "$SNUMA_SANDBOX/${file%.before}"
	done
	reconfigure
	return $status
}

run_test() {
	local start=$SECONDS status folder=$SNUMA_SANDBOX/work/$1
	mkdir -p "$folder" && chmod 777 "$folder" && cd "$folder" || exit 1
	log_start=$(wc -l <"$SNUMA_SANDBOX/log/slurmctld")
	(
		set -e
		shopt -s inherit_errexit
		trap 'echo "line $LINENO: status $?: $BASH_COMMAND" >&2' ERR
		set -E
		"test_$1"
	) >output 2>&1 </dev/null
	status=$?
	((status == 0 || status == 77)) || timeout 5 squeue -o '%i %T %N %r' 2>&1 | head >>output
	(clean_up) >>output 2>&1 || status=1
	case $status in
	0) echo "ok: ${1//_/ } ($((SECONDS - start)) s)" ;;
	77) echo "skip: ${1//_/ }: $(head -n 1 output)" ;;
	*)
		echo "FAILED: ${1//_/ }"
		{ tail -n 30 output && controller_log | tail -n 5; } | sed 's/^/    /'
		failed=1
		;;
	esac
}

run_tests() {
	local name failed=0
	((${#wanted[@]})) || mapfile -t wanted < <(sed -n 's/^test_\(\w*\)() {$/\1/p' "$0")
	for name in "${wanted[@]}"; do
		run_test "$name"
	done
	return $failed
}

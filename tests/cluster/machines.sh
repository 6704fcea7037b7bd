#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Every recorded machine under a real slurmd, which numbers it in its own way.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

OPTIONS=(--numa-scope=l3 '--numa-scope=numa --numa-mem=local' --numa-dist=balance:socket
	--numa-mem=local:hbm --numa-mem=interleave --numa-cpus={core:2,l3,numa,pcore,ecore}
	'--numa-cpus=socket --numa-mem=local' --numa-exclusive=numa:all --numa-near=nic
	'--affinity=thread(1,exclusive=(core,injob))')

# Each option runs as planned, with CPUs that are apart, or is refused with a reason.
check_machine() {
	local options job ran=0
	for options in "${OPTIONS[@]}"; do
		# shellcheck disable=SC2086 # several options
		if ! salloc --no-shell --immediate -n2 --mem=8M $options 2>answer; then
			grep -qE 'error: --numa-[a-z]+=.*: .*; ' answer || fail "$options: $(<answer)"
			continue
		fi
		job=$(sed -n 's/.*Granted job allocation //p' answer)
		bound --jobid="$job" -n2 >tasks
		is "$options: $(<tasks)" "$options: $(planned "$job")"
		[[ $options == *interleave ]] || is "$options: $(cut -d' ' -f3 tasks | uniq | wc -l)" "$options: 2"
		release "$job"
		ran=$((ran + 1))
	done
	((ran >= 5)) || fail "only $ran ran"
}

if [[ ${1:-} == check_machine ]]; then
	set -e
	cd "$SNUMA_SANDBOX" && check_machine
	exit
fi
if [[ ! -d ${SNUMA_DATA:-} ]]; then
	echo "skip: recorded machines, as SNUMA_DATA is not set"
	exit 0
fi

status=0
for file in "$SNUMA_DATA"/topologies/*.xml; do
	start=$SECONDS
	if output=$("$checkout/contrib/sandbox" run --nodes 1 --topology "$file" -- "$(readlink -f "$0")" check_machine 2>&1); then
		echo "ok: every option on ${file##*/} ($((SECONDS - start)) s)"
	else
		echo "FAILED: every option on ${file##*/}"
		tail -n 20 <<<"$output" | sed 's/^/    /'
		status=1
	fi
done
exit $status

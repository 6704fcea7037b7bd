#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Building from a tarball and from a clone, as the README says.
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

if [[ ${1:-} == runs_the_example ]]; then
	set -e
	# shellcheck disable=SC2119 # with no further option
	cd "$SNUMA_SANDBOX" && runs_the_example
	grep -qF "$2/" "/proc/$(<slurmctld.pid)/maps"
	exit
fi
cluster --nodes 1 --stock

test_make_distcheck() {
	make -C "$SNUMA_BUILD" -j "$(nproc)" distcheck >log 2>&1 || fail "$(tail -n 25 log)"
}

test_a_clone_installs_to_another_prefix_and_runs_the_example() {
	git -C "$checkout" rev-parse HEAD &>/dev/null || skip "this is not a git checkout"
	git clone --quiet "file://$checkout" clone
	(cd clone && autoreconf --install &&
		./configure --prefix="$OLDPWD/prefix" --with-slurm-source="$(setting SLURM_SOURCE)" \
			--with-slurm-build="$(setting SLURM_BUILD)" &&
		make -j "$(nproc)" && make install) >log 2>&1 || fail "$(tail -n 25 log)"
	is "$(git -C clone status --porcelain)" ''
	rm -rf clone
	"$checkout/contrib/sandbox" run --installed prefix -- "$checkout/tests/packages/source.sh" runs_the_example "$PWD/prefix"
}

run_tests

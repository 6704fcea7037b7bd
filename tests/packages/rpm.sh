#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the RPMs, installs them in an empty folder, and follows doc/installing.md
# on a cluster that starts with stock Slurm. Each test goes on from the one before.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=tests/harness.sh
source "$(dirname "$0")/../harness.sh"

slurm_conf='PartitionName=test Nodes=n2'
cluster --nodes 2 --stock

top=$SNUMA_SANDBOX/rpm root=$SNUMA_SANDBOX/root
libdir=$root$(rpm --eval '%{_libdir}')
version=$(sinfo -V | cut -d' ' -f2)
macros=(--define "slurm_tarball slurm-$version.tar.gz" --define "slurm_libdir $(setting SLURM_LIBDIR)")
# Nothing of the sandbox's own build can be found.
PATH=$root/usr/bin:$(tr : '\n' <<<"$PATH" | grep -vF "${SNUMA_BUILD%/*}/" | paste -sd:)
export LD_LIBRARY_PATH=$libdir HOME=$SNUMA_SANDBOX
# As on EL, man pages are compressed and debug information is split off.
# shellcheck disable=SC1003 # the backslashes are rpm's
printf '%s\n' '%install %{?buildsubdir:%{debug_package}}\' '%%install\' '%{nil}' \
	'%__os_install_post bash %{_rpmconfigdir}/brp-compress' >"$HOME/.rpmmacros"

# The folder has no shell to change root to, so paths are moved instead.
in_root() {
	rpm --dbpath "$root/rpmdb" --define "_install_script_path $PATH" "$@"
}

install_packages() {
	in_root --badreloc --relocate "/=$root" "$@"
}

# A package that stands in for the Slurm of a version, and for the system's libraries.
stand_in() {
	{
		printf '%s\n' 'Name: slurm' "Version: $1" 'Release: 1' 'Summary: s' 'License: s'
		printf "Provides: slurm-%s%%{?_isa} = $1\n" slurmctld slurmd
		rpm -qp --requires "$top"/RPMS/*/*.rpm | grep -vE '^(slurm|rpmlib|libsnuma|config)' | sort -u | sed 's/^/Provides: /'
		printf '%s\n' '%description' s '%files'
	} >stand-in.spec
	rpmbuild --quiet -bb --define "_topdir $PWD/$1" stand-in.spec >&2
	echo "$PWD/$1"/RPMS/*/*.rpm
}

restart() {
	sandbox-daemon stop slurmctld n1 n2
	sandbox-daemon start slurmctld n1 n2
	await prints '' sinfo -h -t unknown,no_respond -o %N
}

test_make_rpm_gives_a_source_and_five_packages() {
	mkdir "$top"
	tar -C "$(setting SLURM_SOURCE)" --transform "s,^\.,slurm-$version," -c . | gzip -1 >"slurm-$version.tar.gz"
	make -s -C "$SNUMA_BUILD" rpm "SLURM_TARBALL=$PWD/slurm-$version.tar.gz" "RPM_TOP=$top" \
		RPM_FLAGS="--nodeps --with check" >build.log 2>&1 || fail "$(tail -n 25 build.log)"
	has "$(<build.log)" 'PASS: unit-tests'
	is "$(rpm -qp --qf '%{NAME} %{RELEASE}\n' "$top"/{SRPMS,RPMS/*}/*.rpm | grep -v debug | sort | xargs)" \
		"$(printf "slurm-numa%s 1.slurm$version\n" '' '' -devel -slurmctld -slurmd -submit | xargs)"
	is "$(rpm -qp --qf '[%{FILENAMES} %{FILEFLAGS:fflags}\n]' "$top"/RPMS/*/*.rpm | grep ^/etc)" '/etc/slurm/numa.conf cn'
}

test_rpmlint_has_no_complaint() {
	mapfile -t packages < <(find "$top" -name '*.rpm' -not -name '*-debug*')
	rpmlint --rpmlintrc "$checkout/contrib/rpm/rpmlintrc" --config "$checkout/tests/packages/rpmlint.toml" \
		"${packages[@]}" >said || true
	grep -q ' 6 packages .* 0 errors, 0 warnings' said || fail "$(<said)"
}

test_they_install_only_beside_that_very_slurm() {
	in_root -i "$(stand_in "${version%.*}.99")"
	has_output "slurm($(rpm --eval '%{__isa}')) = $version is needed" install_packages -i "$top"/RPMS/*/*.rpm
	in_root -U --oldpackage "$(stand_in "$version")"
	install_packages -i "$top"/RPMS/*/*.rpm
	is "$(command -v snuma)" "$root/usr/bin/snuma"
	for program in "$root"/usr/bin/*; do
		test -e "$root/usr/share/man/man1/${program##*/}.1.gz"
	done
}

test_plugins_export_their_entry_points_alone_and_bind_lazily() {
	for plugin in "$libdir"/slurm/*.so; do
		nm -D --defined-only "$plugin" | cut -d' ' -f3
		readelf -d "$plugin" | grep -E 'BIND_NOW|NOW$|RPATH|RUNPATH' || true
	done >exported
	is "$(grep -vE '^(init|fini|plugin_(build|id|name|type|version)|(select|task)_p_\w+|select_numa_desk|job_(submit|modify)|slurm_spank_\w+|spank_plugin_version)$' exported)" ''
	has "$(readelf -d "$libdir/libsnuma.so")" 'soname: [libsnuma.so.0]'
	is "$(nm -D --defined-only "$libdir/libsnuma.so" | grep -vc ' snuma_')" 0
}

test_a_program_builds_with_the_devel_package() {
	(cd "$root/usr/include/slurm-numa" && printf '#include "%s"\n' common/*.h) >program.c
	echo 'int main(void) { puts(snuma_level_noun(SNUMA_NUMA)); }' >>program.c
	# shellcheck disable=SC2046 # several flags
	cc program.c $(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs snuma | sed "s,-\([IL]\)/usr,-\1$root/usr,g") -L"$libdir"
	is "$(./a.out)" 'NUMA node'
}

test_installing_changes_nothing() {
	sed -i "s,^PluginDir=\([^:]*\).*,PluginDir=\1:$libdir/slurm," "$SLURM_CONF"
	cp "$root/etc/slurm/numa.conf" "$SNUMA_SANDBOX"
	restart
	is "$(srun sh -c 'echo "ran${SNUMA_CPUS:-}"' 2>&1)" ran
	is "$(scontrol show nodes | grep -c snuma1)" 0
	refused "unrecognized option" sbatch --numa-scope=numa --wrap true
	has_output 'To mend: set SelectType=select/cons_tres_numa' snuma doctor
}

test_enabling_observing_and_one_partition() {
	before=$(hold -w n1)
	echo Mode=observe >>"$SNUMA_SANDBOX/numa.conf"
	sed -i 's,^SelectType=.*,SelectType=select/cons_tres_numa\nTaskPlugin=task/numa\nJobSubmitPlugins=numa,' "$SLURM_CONF"
	echo 'optional spank_numa.so' >"$SNUMA_SANDBOX/plugstack.conf"
	restart
	snuma doctor
	in_state "$before" RUNNING

	job=$(hold -n2 -c4)
	await has_output 'and would have had' snuma log "$job"
	refused 'not on in partition main' sbatch "${EXAMPLE[@]}" --wrap true
	echo 'PartitionName=test Mode=on' >>"$SNUMA_SANDBOX/numa.conf"
	reconfigure
	release "$job"
	runs_the_example -p test
	grep -qF "$libdir/libsnuma.so" "/proc/$(<"$SNUMA_SANDBOX/slurmctld.pid")/maps"
}

test_an_upgrade_keeps_a_running_job_and_the_settings() {
	job=$(batch -p test "${EXAMPLE[@]}" "touch started; until [ -e upgraded ]; do sleep 0.2; done; srun sh -c '$TELL' | sort")
	await test -e started
	echo '# ours' >>"$root/etc/slurm/numa.conf"
	rpmbuild --quiet --rebuild --nodeps --define "_topdir $PWD/next" --define 'rel 2' "${macros[@]}" \
		"$top"/SRPMS/*.rpm >build.log 2>&1 || fail "$(tail -n 25 build.log)"
	install_packages -U next/RPMS/*/*.rpm
	is "$(in_root -q --qf '%{RELEASE}' slurm-numa)" "2.slurm$version"
	restart
	touch upgraded
	is "$(finish "$job")" "${EXAMPLE_TASKS//n1/n2}"
	is "$(tail -n 1 "$root/etc/slurm/numa.conf")" '# ours'
}

test_they_go_only_when_slurm_can_start_without_them() {
	packages=(slurm-numa{,-devel,-slurmctld,-slurmd,-submit})
	running=$(hold -p test "${EXAMPLE[@]}")
	waiting=$(batch -p test --begin=now+1hour "${EXAMPLE[@]}" true)
	has_output 'slurm.conf has JobSubmitPlugins=numa' in_root -e slurm-numa-slurmctld
	test -e "$libdir/slurm/job_submit_numa.so"

	sed -i 's/^Mode=.*/Mode=off/; /^PartitionName=/d' "$SNUMA_SANDBOX/numa.conf"
	reconfigure
	is "$(snuma hold)" "$waiting"
	sandbox-daemon stop slurmctld
	sed -i 's,^SelectType=.*,SelectType=select/cons_tres,; /^TaskPlugin=/d; /^JobSubmitPlugins=/d' "$SLURM_CONF"
	if [[ $version == 24.11.* ]]; then
		has_output 'job_state needs the select plugin' in_root -e "${packages[@]}"
		test -e "$libdir/slurm/select_cons_tres_numa.so"
	fi
	restart
	reconfigure
	rm "$SNUMA_SANDBOX/plugstack.conf"
	mapfile -t packages < <(in_root -qa 'slurm-numa*')
	in_root -e "${packages[@]}"
	is "$(find "$root" -type f -not -path '*/rpmdb/*')" "$root/etc/slurm/numa.conf.rpmsave"

	mkdir -p "$libdir/slurm"
	restart
	in_state "$running" RUNNING
	is "$(srun -w n1 echo ran)" ran
}

run_tests

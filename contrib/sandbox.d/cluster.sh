# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # contrib/sandbox sets the options
# Configures and starts a private cluster in $dir.

DEFAULT_TOPOLOGY='package:2 group:2 [numa(memory=34359738368)] l3:2 core:4 pu:2'

# Sets hardware to the keys of a NodeName line, and memory and cpus.
describe_hardware() {
	local line sockets cores threads
	if [[ $guest || $topology == host ]]; then
		memory=$(awk '/^MemTotal/ { print int($2 / 1024 * 0.95) }' /proc/meminfo)
		line=$(slurmd -C)
	else
		topology=${topology:-$DEFAULT_TOPOLOGY}
		[[ $topology == *:* || -f $topology ]] || die "--topology $topology: there is no such file"
		lstopo-no-graphics --disallowed -i "$topology" --of xml "$dir/hardware.xml" 2>/dev/null ||
			die "--topology $topology: hwloc cannot read that as XML or as a synthetic description"
		memory=$(hwloc-info --disallowed -i "$dir/hardware.xml" machine:0 |
			awk '/total memory/ { printf "%d", $NF / 1048576 }')
		line=$(HWLOC_XMLFILE=$dir/hardware.xml slurmd -C 2>/dev/null)
	fi
	[[ $line =~ CPUs=([0-9]+).Boards=([0-9]+).SocketsPerBoard=([0-9]+).CoresPerSocket=([0-9]+).ThreadsPerCore=([0-9]+) ]] ||
		die "slurmd -C printed: $line"
	sockets=$((BASH_REMATCH[2] * BASH_REMATCH[3])) cores=${BASH_REMATCH[4]} threads=${BASH_REMATCH[5]}
	# Of sockets that are unlike, slurmd can make no whole boards.
	((sockets)) || sockets=$((BASH_REMATCH[1] / cores / threads))
	cpus=$((sockets * cores * threads))
	((${memory:-0})) || memory=$((cpus * 1024))
	hardware="Sockets=$sockets CoresPerSocket=$cores ThreadsPerCore=$threads RealMemory=$memory"
}

# A run of ports that nothing listens on, below those that the kernel hands out.
# The lock keeps off a sandbox that starts at the same moment. A guest has no rival.
choose_port() {
	local busy used lock
	busy=$(awk '$4 == "0A" { sub(/.*:/, "", $2); print $2 }' /proc/net/tcp*)
	for port in $(seq 12000 300 31500 | shuf); do
		for used in $busy; do
			((16#$used < port || 16#$used >= port + 300)) || continue 2
		done
		[[ ! $guest ]] || return 0
		mkdir -p "$cache/ports"
		exec {lock}>"$cache/ports/$port"
		! flock --nonblock $lock || return 0
		exec {lock}>&-
	done
	die "no ports are free; end another sandbox"
}

own_settings() {
	cat <<END
ClusterName=sandbox
SlurmctldHost=$(uname -n | cut -d. -f1)(127.0.0.1)
SlurmctldPort=$port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/munge.socket
PluginDir=$slurm_plugins:$product/lib/slurm
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
SlurmctldLogFile=$dir/log/slurmctld
SlurmdLogFile=$dir/log/%n
SlurmdParameters=config_overrides
SelectType=select/cons_tres$([[ $stock ]] || echo _numa)
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=$((memory / cpus > 2048 ? 1024 : memory / cpus / 2))
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2,bf_interval=2
ReturnToService=2
KillWait=2
MailProg=/bin/true
MpiDefault=none
PartitionName=main Nodes=n[1-$nodes] Default=YES
END
	[[ $stock ]] || echo JobSubmitPlugins=numa
	[[ ! ${conf_text[topology]:-} ]] || echo TopologyPlugin=topology/tree
	[[ ! $no_slurmd ]] || printf '%s\n' SlurmdTimeout=0 TreeWidth=65533 "SlurmdPort=$((port + 1))"
	if [[ $guest ]]; then
		echo ProctrackType=proctrack/cgroup
		echo "TaskPlugin=task/cgroup,task/affinity$([[ $stock ]] || echo ,task/numa)"
	elif [[ $topology == host ]]; then
		echo ProctrackType=proctrack/linuxproc
		echo "TaskPlugin=task/affinity$([[ $stock ]] || echo ,task/numa)"
	else
		echo ProctrackType=proctrack/linuxproc
		[[ $stock ]] || echo TaskPlugin=task/numa
	fi
}

# Prints the sandbox's lines that the user's do not replace. A partition goes by its name.
not_overridden() {
	awk '{ key = tolower($1); if (key !~ /^partitionname=/) sub(/=.*/, "", key) }
		key ~ /^defmemper/ { key = "defmemper" }
		FILENAME == ARGV[1] { given[key] = 1; next }
		!(key in given)' "$dir/user.conf" -
}

# node_line HOSTS KEYS: n1 has the port after the controller's, and so on.
node_line() {
	local ports='' host
	if [[ ! $no_slurmd ]]; then
		for host in $(scontrol show hostnames "$1"); do
			[[ ! $host =~ ^n([0-9]+)$ ]] || ports+=,$((port + BASH_REMATCH[1]))
		done
	fi
	echo "NodeName=$1 NodeAddr=127.0.0.1 ${ports:+Port=[${ports#,}]} $2"
}

# The user's NodeName lines, and then one for the hosts that they leave out.
node_lines() {
	local name keys rest
	echo "NodeName=DEFAULT $hardware${no_slurmd:+ State=IDLE}"
	: >"$dir/named"
	while read -r name keys; do
		node_line "${name#*=}" "$keys"
		scontrol show hostnames "${name#*=}" >>"$dir/named"
	done < <(grep -i '^\s*NodeName=' "$dir/user.conf")
	rest=$(seq -f 'n%.0f' "$nodes" | grep -vxFf "$dir/named" >"$dir/rest" && scontrol show hostlist "$dir/rest") ||
		return 0
	node_line "$rest" ''
}

configure_cluster() {
	local name lines
	mkdir "$dir"/{state,spool,log}
	((EUID)) || chmod 755 "$dir"
	tr -d '\r' <<<"${conf_text[slurm]:-}" >"$dir/user.conf"
	for name in numa topology gres; do
		[[ ! -v conf_text[$name] ]] || echo "${conf_text[$name]}" >"$dir/$name.conf"
	done
	[[ $stock ]] || echo "optional $product/lib/slurm/spank_numa.so" >"$dir/plugstack.conf"
	if [[ $guest ]]; then
		printf '%s\n' IgnoreSystemd=yes ConstrainCores=yes ConstrainRAMSpace=yes
	else
		echo CgroupPlugin=disabled
	fi >"$dir/cgroup.conf"

	describe_hardware
	choose_port
	if [[ $no_slurmd && ! $stock && -e $dir/hardware.xml ]] && ! grep -qis '^\s*NodeName=' "$dir/numa.conf"; then
		echo "NodeName=n[1-$nodes] Topology=$dir/hardware.xml" >>"$dir/numa.conf"
	fi
	# scontrol expands host lists, and wants a configuration for that.
	own_settings >"$SLURM_CONF"
	lines=$(node_lines)
	{
		own_settings | not_overridden
		echo "$lines"
		grep -iv '^\s*NodeName=' "$dir/user.conf" || true
	} >"$SLURM_CONF"
}

# The controller of another Slurm reads the same files, but has plugins of its own.
configure_controller() (
	# shellcheck disable=SC2034 # for set_up
	slurm_build=$SNUMA_CONTROLLER
	set_up run
	printf '%s\n' "Include $SLURM_CONF" "PluginDir=$slurm_plugins:$home/install/lib/slurm" >"$dir/controller.conf"
	echo DebugFlags=NO_CONF_HASH >>"$SLURM_CONF"
	ln -s "$slurm_prefix/sbin/slurmctld" "$dir/controller"
)

await_hosts() {
	local deadline=$((SECONDS + 120))
	while [[ $(sinfo -h -N -n "n[1-$nodes]" -t unknown,no_respond -o %N) ]]; do
		((SECONDS < deadline)) || {
			tail -n 5 "$dir"/log/n* >&2
			die "the hosts have not registered after two minutes"
		}
		sleep 0.1
	done
}

# Slurm is not built with ASan, so every program that may load a plugin gets the runtime first.
preload_sanitizer() {
	[[ -d $product ]] || die "SNUMA_SANITIZE is set; use: contrib/sandbox check sanitized"
	LD_PRELOAD=$(cc -print-file-name=libasan.so):$LD_PRELOAD
	export ASAN_OPTIONS=detect_leaks=0:log_path=$dir/sanitizer
	export UBSAN_OPTIONS=print_stacktrace=1:log_path=$dir/sanitizer
}

run_cluster() {
	local name
	# Nothing of a cluster or a job that this may be started from must leak in.
	for name in ${!SLURM*} ${!SBATCH_*} ${!SALLOC_*} ${!SRUN_*} ${!HWLOC_*}; do
		unset "$name"
	done
	nodes=${nodes:-2}
	product=${installed:-$home/install${SNUMA_SANITIZE:+-sanitized}}
	export SNUMA_SANDBOX=$dir SLURM_CONF=$dir/slurm.conf
	export PATH=$product/bin:$slurm_prefix/bin:$slurm_prefix/sbin:$parts/bin:$PATH:/usr/sbin
	export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$build/.libs/sandbox-loopback.so
	[[ ! ${SNUMA_SANITIZE:-} ]] || preload_sanitizer

	configure_cluster
	[[ ! ${SNUMA_CONTROLLER:-} ]] || configure_controller
	sandbox-daemon start munged ${no_slurmd:+responder} slurmctld
	# shellcheck disable=SC2046 # a word for each host
	[[ $no_slurmd ]] || sandbox-daemon start $(seq -f 'n%.0f' "$nodes")
	await_hosts

	if ((${#command[@]} == 0)); then
		say "hosts n[1-$nodes] are up, with their logs in $dir/log; leave this shell to end them"
		command=("${SHELL:-bash}")
	fi
	exec "${command[@]}"
}

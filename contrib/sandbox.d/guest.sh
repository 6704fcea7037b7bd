# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # contrib/sandbox sets the options
# Runs the cluster in QEMU, on Debian's kernel: 2 sockets of 2 NUMA nodes, each
# with 2 cores of 2 threads and 512 MiB. It has no network. It sees this machine's
# files, and what it writes to them is lost.

GUEST_MODULES=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci
	netfs fscache 9pnet 9pnet_virtio 9p overlay loop)

fetch_guest() (
	local image module patterns=('./boot/vmlinuz-*') offset
	rm -rf "$1" && mkdir -p "$1/apt" "$1/tree/modules" && cd "$1/apt" &&
		private_apt "$PWD" deb "$(debian_release)" || return
	image=$(apt-cache "${apt_options[@]}" depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')
	apt-get "${apt_options[@]}" download "$image" busybox-static || return
	for module in "${GUEST_MODULES[@]}"; do
		patterns+=("*/$module.ko")
	done
	dpkg-deb --fsys-tarfile linux-image-*.deb |
		tar -x -C ../tree/modules --wildcards --transform 's,.*/,,' "${patterns[@]}" &&
		dpkg-deb --fsys-tarfile busybox-static_*.deb | tar -x -C ../tree ./bin/busybox &&
		mv ../tree/modules/vmlinuz-* vmlinuz || return
	# The plain ELF kernel boots at once, and at a fixed place on node 0.
	offset=$(LC_ALL=C grep -abo -m1 -P '\xfd7zXZ\x00' vmlinuz | cut -d: -f1 | sed -n 1p)
	xz -dc --single-stream < <(tail -c +$((offset + 1)) vmlinuz) >../kernel.new &&
		mv ../kernel.new ../kernel && rm -rf "$1/apt"
)

prepare_guest() {
	local home=$cache/guest
	[[ $(uname -m) == x86_64 ]] || die "--guest runs this machine's programs, which must be x86_64"
	need_packages "${GUEST_PACKAGES[@]}"
	{
		flock 9
		[[ -e $home/kernel ]] || step "fetching a kernel for the guest" fetch_guest "$home"
	} 9>"$cache/lock"
}

make_initrd() (
	cp -r "$cache/guest/tree" "$dir/tree" && cd "$dir/tree" || return
	cp "$parts/guest-init" init
	printf '%s\n' "${GUEST_MODULES[@]}" >modules/order
	find . | bin/busybox cpio -o -H newc -R 0:0 >"$dir/initrd" 2>/dev/null
)

numa_options() {
	local node core other
	for node in 0 1 2 3; do
		echo "-object memory-backend-ram,id=m$node,size=512M -numa node,nodeid=$node,memdev=m$node"
	done
	[[ ! $far_memory ]] || echo "-object memory-backend-ram,id=m4,size=256M -numa node,nodeid=4,memdev=m4"
	for node in 0 1 2 3; do
		for core in 0 1; do
			echo "-numa cpu,node-id=$node,socket-id=$((node / 2)),core-id=$((node % 2 * 2 + core))"
		done
		for ((other = node + 1; other < 4; other++)); do
			echo "-numa dist,src=$node,dst=$other,val=$((node / 2 == other / 2 ? 12 : 32))"
		done
		[[ ! $far_memory ]] || echo "-numa dist,src=$node,dst=4,val=64"
	done
}

write_command() {
	local name
	for name in SNUMA_CACHE SNUMA_SLURM_BUILD SNUMA_BUILD SNUMA_DATA TERM; do
		[[ ! -v $name ]] || printf 'export %s=%q\n' "$name" "${!name}"
	done
	echo 'export HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'
	echo 'mkdir /run/sandbox && cp /run/out/options /run/sandbox'
	printf 'cd %q\nexec %q kept /run/sandbox\n' "$PWD" "$checkout/contrib/sandbox"
}

run_guest() {
	local out=$dir/out terminal=() qemu relay
	mkdir "$out"
	cp "$dir/options" "$out"
	write_command >"$out/command"
	touch "$out"/{stdout,stderr}
	make_initrd
	if ((${#command[@]} == 0)); then
		touch "$out/interactive"
		terminal=(-chardev 'stdio,id=terminal,signal=off' -serial chardev:terminal)
	fi

	# shellcheck disable=SC2046 # several options
	qemu-system-x86_64 -nodefaults -no-user-config -display none -nic none -no-reboot \
		-machine pc -accel tcg,thread=multi -cpu Nehalem -smp 16,sockets=2,cores=4,threads=2 \
		-m "$([[ $far_memory ]] && echo 2304 || echo 2048)M" $(numa_options) -kernel "$cache/guest/kernel" -initrd "$dir/initrd" \
		-append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests init_on_alloc=0${far_memory:+ hugepages=2:16}" \
		-serial "file:$dir/console" "${terminal[@]}" \
		-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
		-virtfs "local,path=$out,mount_tag=out,security_model=none" <&0 &
	qemu=$!
	tail -c +1 -f -s 0.1 --pid=$qemu "$out/stderr" >&2 &
	relay=$!
	tail -c +1 -f -s 0.1 --pid=$qemu "$out/stdout"
	wait $relay
	[[ ! -s $out/status ]] || exit "$(<"$out/status")"
	tail -n 20 "$dir/console" >&2
	die "the guest ended before its command did"
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # contrib/sandbox sets the options
# Packages, Slurm and our own build. All that is built goes to the cache.

DEBIAN_SUITE=trixie # the Debian release whose slurm-wlm is 24.11
BUILD_PACKAGES=(build-essential autoconf automake libtool pkg-config dpkg-dev
	libhwloc-dev hwloc-nox libnuma-dev libjson-c-dev check munge libmunge-dev
	libdbus-1-dev libhttp-parser-dev libpmix-dev zlib1g-dev lowdown python3 debian-archive-keyring)
CHECK_PACKAGES=(clang-format clang-tidy shellcheck curl jq numactl
	clang libclang-rt-dev libomp-dev openmpi-bin libopenmpi-dev libxml2-utils logrotate man-db
	git rpm debugedit rpmlint debootstrap)
GUEST_PACKAGES=(qemu-system-x86 xz-utils)
SLURM_OPTIONS=(--enable-multiple-slurmd --enable-slurmrestd --disable-debug --disable-static
	--disable-dependency-tracking --enable-silent-rules --disable-sview --disable-x11
	--with-hdf5=no --without-readline)

say() {
	echo "sandbox: $*" >&2
}

die() {
	say "error: $*"
	exit 1
}

# step TITLE COMMAND...: runs it with its output in a log, and a dot for every 50 lines.
step() {
	local title=$1 log=$cache/step.$$.log start=$SECONDS
	shift
	printf 'sandbox: %s ' "$title" >&2
	if ! "$@" </dev/null 2>&1 | tee "$log" | awk 'NR % 50 == 0 { printf "."; fflush() }' >&2; then
		echo >&2
		tail -n 30 "$log" >&2
		die "that failed; all its output is in $log"
	fi
	echo " $((SECONDS - start)) s" >&2
	rm -f "$log"
}

apt_install() {
	local sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" apt-get update &&
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# Elsewhere than on Debian, configure names what is missing.
need_packages() {
	local package missing=()
	command -v dpkg-query >/dev/null || return 0
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || sudo -v 2>/dev/null ||
		die "packages are missing; as root, run: apt-get install ${missing[*]}"
	step "installing ${missing[*]}" apt_install "${missing[@]}"
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $(debian_release)" 'Component: main' | sed -n 1p
}

# private_apt DIR TYPE SUITE: readies, in DIR, an apt that leaves the machine's own state alone.
private_apt() {
	local mirror
	mirror=$(debian_mirror)
	[[ $mirror ]] || {
		echo "apt names no Debian mirror; build Slurm yourself, and give --slurm DIR"
		return 1
	}
	mkdir -p "$1"/{parts,lists/partial,cache/archives/partial}
	echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >"$1/sources.list"
	apt_options=(-o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/parts"
		-o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o "APT::Sandbox::User=$(id -un)")
	apt-get "${apt_options[@]}" update --error-on=any
}

debian_release() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

fetch_slurm() (
	rm -rf "$1" && mkdir -p "$1/apt" && cd "$1/apt" &&
		private_apt "$PWD" deb-src "$DEBIAN_SUITE" &&
		apt-get "${apt_options[@]}" source slurm-wlm &&
		mv slurm-wlm-*/ ../source && rm -rf "$1/apt"
)

# Only src/ and the headers are built: one of Debian's patches breaks doc/.
compile_slurm() (
	mkdir "$1/build" && cd "$1/build" &&
		"$1/source/configure" --prefix="$1/install" "${SLURM_OPTIONS[@]}" \
			--with-pmix="$(pkg-config --variable=prefix pmix)" &&
		make -j "$(nproc)" -C src && make -C src install && make install-pkgincludeHEADERS
)

need_slurm() {
	local home=$cache/slurm-$DEBIAN_SUITE
	if [[ ! $slurm_build ]]; then
		if ! grep -qsxFe "${SLURM_OPTIONS[*]}" "$home/done"; then
			command -v apt-get >/dev/null || die "this is not Debian; build Slurm yourself, and give --slurm DIR"
			step "fetching Debian's source of Slurm" fetch_slurm "$home"
			step "building Slurm in $home, once; it takes about 4 minutes on two cores" compile_slurm "$home"
			echo "${SLURM_OPTIONS[*]}" >"$home/done"
		fi
		slurm_build=$home/build
	fi
	[[ -f $slurm_build/config.h && -f $slurm_build/Makefile ]] ||
		die "--slurm $slurm_build: Slurm's configure has not been run there"
	slurm_build=$(readlink -f "$slurm_build")
}

slurm_setting() {
	sed -n "s/^$1 = //p" "$slurm_build/Makefile"
}

# configure_build DIR [OPTION...]
configure_build() (
	mkdir -p "$1" && cd "$1" &&
		"$home/source/configure" --prefix="$home/install" --enable-werror \
			--with-slurm-source="$(slurm_setting abs_top_srcdir)" --with-slurm-build="$slurm_build" \
			${SNUMA_SLURM_LIBDIR:+"--with-slurm-libdir=$SNUMA_SLURM_LIBDIR"} "${@:2}"
)

# The checkout is only read. autoreconf works in a folder of links to it.
first_build() {
	mkdir -p "$home/source" && ln -sfn -t "$home/source" "$checkout"/* &&
		autoreconf --install "$home/source" && configure_build "$build" && build_product
}

build_product() {
	make -C "$build" -j "$(nproc)" all tools && make -C "$build" install && touch "$home/done"
}

need_build() {
	if [[ $checkout/configure.ac -nt $home/done || $checkout/Makefile.am -nt $home/done ]]; then
		step "building slurm-numa" first_build
	elif [[ $(find "$checkout"/{common,plugins,contrib,tests} -newer "$home/done" \
		\( -name '*.[ch]' -o -name '*.map' \) -print -quit) ]]; then
		step "rebuilding slurm-numa" build_product
	fi
}

find_cache() {
	# Jobs of other users must be able to read root's.
	if ((EUID == 0)); then
		cache=${SNUMA_CACHE:-/var/cache/slurm-numa}
	else
		cache=${SNUMA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/slurm-numa}
	fi
	mkdir -p "$cache" || die "cannot make the cache $cache; set SNUMA_CACHE"
	cache=$(readlink -f "$cache")
}

# set_up ACTION. What it exports lets a sandbox that this one starts skip the work.
set_up() {
	find_cache
	if [[ ${SNUMA_BUILD:-} && $slurm_build == "${SNUMA_SLURM_BUILD:-}" ]]; then
		build=$SNUMA_BUILD home=${SNUMA_BUILD%/*}
	else
		need_packages "${BUILD_PACKAGES[@]}"
		[[ $1 != check ]] || need_packages "${CHECK_PACKAGES[@]}" "${GUEST_PACKAGES[@]}"
		{
			flock 9
			need_slurm
			home=$cache/product-$(cksum <<<"$checkout $slurm_build" | cut -d' ' -f1)
			build=$home/build
			need_build
		} 9>"$cache/lock"
	fi
	slurm_prefix=$(slurm_setting prefix)
	# shellcheck disable=SC2034 # for cluster.sh
	slurm_plugins=$(sed -n 's/^SLURM_LIBDIR = //p' "$build/Makefile")
	[[ -x $slurm_prefix/sbin/slurmctld ]] || die "the Slurm of $slurm_build is not installed in $slurm_prefix"
	export SNUMA_CACHE=$cache SNUMA_SLURM_BUILD=$slurm_build SNUMA_BUILD=$build
}

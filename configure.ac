AC_PREREQ([2.69])
AC_INIT([slurm-numa], [0.1.0])
AC_CONFIG_SRCDIR([common/ledger.c])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_MACRO_DIR([.build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_WITH([slurm-source],
	[AS_HELP_STRING([--with-slurm-source=DIR],
		[the source tree of the very Slurm that will load the plugins])])
AC_ARG_WITH([slurm-build],
	[AS_HELP_STRING([--with-slurm-build=DIR],
		[where that tree was configured and built @<:@the source tree@:>@])])
AC_ARG_WITH([slurm-libdir],
	[AS_HELP_STRING([--with-slurm-libdir=DIR],
		[where libslurmfull.so is installed @<:@as that build says@:>@])])
AC_ARG_WITH([plugindir],
	[AS_HELP_STRING([--with-plugindir=DIR],
		[where to install the plugins @<:@LIBDIR/slurm@:>@])],
	[], [with_plugindir='${libdir}/slurm'])
AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat warnings as errors])])

AS_CASE([$with_slurm_source], [''|yes|no],
	[AC_MSG_ERROR([the plugins need Slurm's private headers, which no package has; give --with-slurm-source=DIR])])
AS_IF([test -f "$with_slurm_source/src/slurmctld/slurmctld.h"], [],
	[AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree: it has no src/slurmctld/slurmctld.h])])
SLURM_SOURCE=$(cd "$with_slurm_source" && pwd)
SLURM_BUILD=$(cd "${with_slurm_build:-$SLURM_SOURCE}" && pwd)
AS_IF([test -f "$SLURM_BUILD/config.h" && test -f "$SLURM_BUILD/slurm/slurm_version.h"], [],
	[AC_MSG_ERROR([Slurm has not been configured in ${with_slurm_build:-$SLURM_SOURCE}; run its configure there, or give --with-slurm-build=DIR])])

AC_MSG_CHECKING([the version of Slurm])
slurm_version=$(sed -n 's/^#define SLURM_VERSION_STRING "\(.*\)"/\1/p' "$SLURM_BUILD/config.h")
AC_MSG_RESULT([$slurm_version])
AS_CASE([$slurm_version], [24.11.*|25.05.*|25.11.*|26.05.*], [],
	[AC_MSG_ERROR([Slurm ${slurm_version:-of an unknown version} is not supported; 24.11, 25.05, 25.11 and 26.05 are])])

AC_MSG_CHECKING([for libslurmfull])
SLURM_LIBDIR=$with_slurm_libdir
AS_IF([test -z "$SLURM_LIBDIR"],
	[SLURM_LIBDIR=$(sed -n "s/^libdir='\(.*\)'/\1/p" "$SLURM_BUILD/src/api/libslurmfull.la" 2>/dev/null)])
AS_IF([test -f "$SLURM_LIBDIR/libslurmfull.so"], [AC_MSG_RESULT([$SLURM_LIBDIR])],
	[AC_MSG_ERROR([libslurmfull.so is not in ${SLURM_LIBDIR:-any known place}; install that Slurm, or give --with-slurm-libdir=DIR])])

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.4], [],
	[AC_MSG_ERROR([hwloc 2.4 or later is missing (libhwloc-dev, hwloc-devel)])])
PKG_CHECK_MODULES([NUMA], [numa], [],
	[AC_MSG_ERROR([libnuma is missing (libnuma-dev, numactl-devel)])])
PKG_CHECK_MODULES([JSON], [json-c >= 0.13], [],
	[AC_MSG_ERROR([json-c 0.13 or later is missing (libjson-c-dev, json-c-devel)])])
PKG_CHECK_MODULES([ZLIB], [zlib], [],
	[AC_MSG_ERROR([zlib is missing (zlib1g-dev, zlib-devel)])])
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes],
	[AC_MSG_WARN([Check is missing (check, check-devel), so make check will fail])])

AC_CHECK_PROG([LOWDOWN], [lowdown], [yes])
AS_IF([test -z "$LOWDOWN" && test ! -f "$srcdir/snuma.1"],
	[AC_MSG_ERROR([lowdown is missing, which makes the man pages; a release tarball does not need it])])

WARNINGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])

AC_SUBST([SLURM_SOURCE])
AC_SUBST([SLURM_BUILD])
AC_SUBST([SLURM_LIBDIR])
AC_SUBST([WARNINGS])
AC_SUBST([plugindir], [$with_plugindir])
AC_SUBST([SLURM_VERSION], [$slurm_version])
AC_CONFIG_FILES([Makefile contrib/rpm/slurm-numa.spec contrib/snuma.pc])
AC_OUTPUT

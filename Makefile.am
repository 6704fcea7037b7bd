ACLOCAL_AMFLAGS = -I .build-aux

# Slurm's config.h has macros of the same names as those that configure defines.
DEFS = -D_GNU_SOURCE= -DSNUMA_VERSION='"$(VERSION)"'
AM_CPPFLAGS = -I$(top_srcdir) $(HWLOC_CFLAGS) $(JSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-semantic-interposition $(WARNINGS)
slurm_cppflags = $(AM_CPPFLAGS) -isystem $(SLURM_BUILD) -isystem $(SLURM_SOURCE)
slurm_libs = -Wl,--no-as-needed -Wl,$(SLURM_LIBDIR)/libslurmfull.so -Wl,-rpath,$(SLURM_LIBDIR)

# The decisions. This is built without Slurm's headers.
lib_LTLIBRARIES = libsnuma.la
libsnuma_la_SOURCES = \
	common/affinity.c common/base.c common/binding.c common/bins.c \
	common/bounds.c common/crowd.c common/cu.c common/demand.c \
	common/devices.c common/explain.c common/fields.c common/fit.c \
	common/flags.c common/forecast.c common/hardware.c common/index.c \
	common/ledger.c common/masks.c common/memory.c common/offer.c \
	common/plan.c common/pour.c common/preempt.c common/probe.c \
	common/quota.c common/request.c common/room.c common/search.c \
	common/shape.c common/sizing.c common/slots.c common/span.c \
	common/split.c common/subsets.c common/survey.c common/teams.c \
	common/terms.c common/units.c common/view.c common/why.c common/wide.c \
	common/words.c
headerdir = $(includedir)/$(PACKAGE)
nobase_header_HEADERS = \
	common/affinity.h common/base.h common/binding.h common/bins.h \
	common/bounds.h common/crowd.h common/cu.h common/demand.h \
	common/devices.h common/explain.h common/fields.h common/fit.h \
	common/flags.h common/forecast.h common/hardware.h common/index.h \
	common/ledger.h common/masks.h common/memory.h common/offer.h \
	common/plan.h common/pour.h common/preempt.h common/probe.h \
	common/quota.h common/request.h common/room.h common/search.h \
	common/sets.h common/shape.h common/sizing.h common/slots.h \
	common/span.h common/split.h common/subsets.h common/survey.h \
	common/teams.h common/terms.h common/units.h common/view.h \
	common/why.h common/wide.h common/words.h
libsnuma_la_LIBADD = $(HWLOC_LIBS)
# The first number rises with every release that changes a header.
libsnuma_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-Bsymbolic-functions
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = contrib/snuma.pc

# The bridge to Slurm: what any program can use, and what needs slurmctld.
noinst_LTLIBRARIES = libbridge.la libcontroller.la
libbridge_la_CPPFLAGS = $(slurm_cppflags)
libbridge_la_SOURCES = \
	common/slurm/access.c common/slurm/access.h \
	common/slurm/api.h \
	common/slurm/audit.h \
	common/slurm/conf.c common/slurm/conf.h \
	common/slurm/conffile.c common/slurm/conffile.h \
	common/slurm/journal.c common/slurm/journal.h \
	common/slurm/network.c common/slurm/network.h \
	common/slurm/record.c common/slurm/record.h \
	common/slurm/release.h \
	common/slurm/slurmd.h \
	common/slurm/tres.c common/slurm/tres.h \
	common/tree.c common/tree.h
libbridge_la_LIBADD = $(JSON_LIBS)
libcontroller_la_CPPFLAGS = $(slurm_cppflags)
libcontroller_la_SOURCES = \
	common/slurm/admission.c common/slurm/admission.h \
	common/slurm/census.c common/slurm/census.h \
	common/slurm/chart.c common/slurm/chart.h \
	common/slurm/commit.c common/slurm/commit.h \
	common/slurm/ctld.h \
	common/slurm/decision.c common/slurm/decision.h \
	common/slurm/delegate.c common/slurm/delegate.h \
	common/slurm/gpus.c common/slurm/gpus.h \
	common/slurm/job.c common/slurm/job.h \
	common/slurm/mirror.c common/slurm/mirror.h \
	common/slurm/notice.c common/slurm/notice.h \
	common/slurm/victims.c common/slurm/victims.h

# A plugin names functions that only some of the programs that load it have.
plugin_flags = -module -avoid-version -Wl,-z,lazy \
	-Wl,--version-script=$(srcdir)/plugins/exports.map
plugin_libs = libbridge.la libsnuma.la $(HWLOC_LIBS)
plugin_LTLIBRARIES = select_cons_tres_numa.la task_numa.la job_submit_numa.la \
	spank_numa.la

select_cons_tres_numa_la_SOURCES = \
	plugins/build.c \
	plugins/select/select_numa.c \
	plugins/select/stock.c plugins/select/stock.h
select_cons_tres_numa_la_CPPFLAGS = $(slurm_cppflags)
select_cons_tres_numa_la_LDFLAGS = $(plugin_flags)
select_cons_tres_numa_la_LIBADD = libcontroller.la $(plugin_libs)

task_numa_la_SOURCES = \
	plugins/build.c \
	plugins/task/bind.c plugins/task/bind.h \
	plugins/task/cpuset.c plugins/task/cpuset.h \
	plugins/task/events.c plugins/task/events.h \
	plugins/task/gpus.c plugins/task/gpus.h \
	plugins/task/hostfile.c plugins/task/hostfile.h \
	plugins/task/launch.c plugins/task/launch.h \
	plugins/task/report.c plugins/task/report.h \
	plugins/task/roster.c plugins/task/roster.h \
	plugins/task/task_numa.c
task_numa_la_CPPFLAGS = $(slurm_cppflags) $(NUMA_CFLAGS)
task_numa_la_LDFLAGS = $(plugin_flags)
task_numa_la_LIBADD = $(plugin_libs) $(NUMA_LIBS)

job_submit_numa_la_SOURCES = plugins/build.c plugins/job_submit/job_submit_numa.c
job_submit_numa_la_CPPFLAGS = $(slurm_cppflags)
job_submit_numa_la_LDFLAGS = $(plugin_flags)
job_submit_numa_la_LIBADD = $(plugin_libs)

spank_numa_la_SOURCES = plugins/build.c plugins/spank/spank_numa.c
spank_numa_la_CPPFLAGS = $(slurm_cppflags)
spank_numa_la_LDFLAGS = $(plugin_flags)
spank_numa_la_LIBADD = $(plugin_libs)

bin_PROGRAMS = snuma snuma-bandwidth
snuma_bandwidth_SOURCES = contrib/bandwidth/bandwidth.c
snuma_bandwidth_CFLAGS = $(AM_CFLAGS) -ftree-vectorize

snuma_SOURCES = \
	contrib/snuma/cluster.c contrib/snuma/cluster.h \
	contrib/snuma/command.c contrib/snuma/command.h \
	contrib/snuma/doctor.c contrib/snuma/doctor.h \
	contrib/snuma/doctor_cluster.c \
	contrib/snuma/doctor_files.c \
	contrib/snuma/exec.c \
	contrib/snuma/hold.c \
	contrib/snuma/holders.c contrib/snuma/holders.h \
	contrib/snuma/installation.c contrib/snuma/installation.h \
	contrib/snuma/job.c \
	contrib/snuma/jobs.c contrib/snuma/jobs.h \
	contrib/snuma/log.c \
	contrib/snuma/nodes.c \
	contrib/snuma/order.c contrib/snuma/order.h \
	contrib/snuma/picture.c contrib/snuma/picture.h \
	contrib/snuma/place.c \
	contrib/snuma/plans.c contrib/snuma/plans.h \
	contrib/snuma/process.c contrib/snuma/process.h \
	contrib/snuma/reasons.c contrib/snuma/reasons.h \
	contrib/snuma/snuma.c \
	contrib/snuma/spread.c contrib/snuma/spread.h \
	contrib/snuma/svg.c \
	contrib/snuma/units.c \
	contrib/snuma/unused.c \
	contrib/snuma/verify.c contrib/snuma/verify.h \
	contrib/snuma/why.c
snuma_CPPFLAGS = $(slurm_cppflags) $(ZLIB_CFLAGS)
snuma_LDADD = libbridge.la libsnuma.la $(HWLOC_LIBS) $(JSON_LIBS) $(ZLIB_LIBS)
snuma_LDFLAGS = $(slurm_libs)

# The man pages are pages of the manual. A tarball has them, and needs no lowdown.
dist_man_MANS = snuma.1 snuma-bandwidth.1 numa.conf.5 slurm-numa.7 slurm-numa-units.7
MAINTAINERCLEANFILES = $(dist_man_MANS)
make_page = $(AM_V_GEN)page() { $(srcdir)/doc/make-page $< $(@F) $(VERSION) "$$1" >$@.new && mv $@.new $@; }; page
snuma.1: doc/snuma.md
	$(make_page) "show hosts and jobs by NUMA node, and explain decisions"
snuma-bandwidth.1: doc/bandwidth.md
	$(make_page) "measure what NUMA placement is worth on a host"
numa.conf.5: doc/configuration.md
	$(make_page) "the configuration of slurm-numa"
slurm-numa.7: doc/jobs.md
	$(make_page) "the NUMA options of sbatch, salloc and srun"
slurm-numa-units.7: doc/units.md
	$(make_page) "place parallel jobs by enclosure, rack or row"

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/snuma
dist_pkgdata_SCRIPTS = contrib/bandwidth/job.sh
dist_doc_DATA = README contrib/numa.conf doc/bandwidth.md doc/changelog.md doc/configuration.md doc/installing.md \
	doc/internals.md doc/jobs.md doc/log.md doc/lsf.md doc/packaging.md doc/performance.md \
	doc/sandbox.md doc/scheduling.md doc/snuma.md doc/units.md

# What the sandbox, the tests and the benchmarks run. "make tools" builds it.
EXTRA_PROGRAMS = sandbox-keeper sandbox-responder guest-witness guest-adopt \
	bench-driver bench-model
EXTRA_LTLIBRARIES = sandbox-loopback.la spy.la stopwatch.la
tools: $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)
.PHONY: tools
CLEANFILES = $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)
preload_flags = -module -avoid-version -rpath /nowhere

sandbox_keeper_SOURCES = contrib/sandbox.d/keeper.c
sandbox_responder_SOURCES = contrib/sandbox.d/responder.c
sandbox_responder_CPPFLAGS = $(slurm_cppflags)
sandbox_responder_LDFLAGS = $(slurm_libs)
sandbox_loopback_la_SOURCES = contrib/sandbox.d/loopback.c
sandbox_loopback_la_LDFLAGS = $(preload_flags)

spy_la_SOURCES = tests/spy.c tests/spy.h
spy_la_CPPFLAGS = $(slurm_cppflags)
spy_la_LDFLAGS = $(preload_flags)

stopwatch_la_SOURCES = tests/bench/stopwatch.c
stopwatch_la_CPPFLAGS = $(slurm_cppflags)
stopwatch_la_LDFLAGS = $(preload_flags)

guest_witness_SOURCES = tests/guest/witness.c
guest_adopt_SOURCES = tests/guest/adopt.c
guest_adopt_CPPFLAGS = $(slurm_cppflags)
guest_adopt_LDFLAGS = $(slurm_libs)

# This one needs Open MPI, so it is not among the tools.
guest-hybrid: tests/guest/hybrid.c
	$(AM_V_CCLD)mpicc $(DEFS) $(AM_CFLAGS) $(CFLAGS) -fopenmp -o $@ $< $(HWLOC_LIBS) $(NUMA_LIBS)
CLEANFILES += guest-hybrid

bench_driver_SOURCES = \
	tests/bench/driver.c tests/bench/driver.h \
	tests/bench/host.h \
	tests/bench/locality.c \
	tests/bench/register.c \
	tests/bench/replay.c \
	tests/bench/speed.c \
	tests/random.c
bench_driver_CPPFLAGS = $(slurm_cppflags)
bench_driver_LDADD = libbridge.la libsnuma.la -lm
bench_driver_LDFLAGS = $(slurm_libs)

bench_model_SOURCES = tests/bench/model.c tests/random.c tests/unit/world.c
bench_model_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
bench_model_LDADD = libsnuma.la $(CHECK_LIBS) -lm

bench:
	$(srcdir)/contrib/sandbox bench --slurm $(SLURM_BUILD)
.PHONY: bench

check_PROGRAMS = unit-tests
TESTS = unit-tests
unit_tests_SOURCES = \
	tests/random.c tests/random.h \
	tests/unit/binding_test.c \
	tests/unit/explain_test.c \
	tests/unit/language_test.c \
	tests/unit/machine_test.c \
	tests/unit/main.c \
	tests/unit/memory_test.c \
	tests/unit/oracle.c tests/unit/oracle.h \
	tests/unit/placement_test.c \
	tests/unit/property_test.c \
	tests/unit/terms.c tests/unit/terms.h \
	tests/unit/terms_test.c \
	tests/unit/text_test.c \
	tests/unit/unit.h \
	tests/unit/units_test.c \
	tests/unit/world.c
unit_tests_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
unit_tests_LDADD = libsnuma.la $(HWLOC_LIBS) $(CHECK_LIBS)

AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-source=$(SLURM_SOURCE) \
	--with-slurm-build=$(SLURM_BUILD) --with-slurm-libdir=$(SLURM_LIBDIR)

# rpmbuild -ta looks for a spec in the tarball.
dist-hook: contrib/rpm/slurm-numa.spec
	cp $< $(distdir)/contrib/rpm

RPM_TOP = $(abs_builddir)/rpmbuild
rpm: dist
	@test -f "$(SLURM_TARBALL)" || { echo "give SLURM_TARBALL=FILE, the source of Slurm $(SLURM_VERSION)" >&2; exit 1; }
	mkdir -p $(RPM_TOP)/SOURCES
	cp $(distdir).tar.gz "$(SLURM_TARBALL)" $(RPM_TOP)/SOURCES
	rpmbuild -ta --define '_topdir $(RPM_TOP)' --define 'slurm_libdir $(SLURM_LIBDIR)' \
		--define "slurm_tarball $$(basename "$(SLURM_TARBALL)")" \
		$(RPM_FLAGS) $(RPM_TOP)/SOURCES/$(distdir).tar.gz
.PHONY: rpm

EXTRA_DIST = contrib/rpm/rpmlintrc doc/make-page \
	tests/packages plugins/exports.map contrib/sandbox contrib/sandbox.d \
	tests/bench/run tests/cluster tests/fuzz tests/guest tests/harness.sh tests/run \
	tests/sanitized-build

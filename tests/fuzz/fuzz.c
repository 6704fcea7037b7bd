/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libFuzzer's entry to all that reads text from a user, a host or an admin.
 * SNUMA_FUZZ names the target. What is accepted must also work.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/explain.h"
#include "common/flags.h"
#include "common/masks.h"
#include "common/search.h"
#include "common/sizing.h"
#include "common/slurm/api.h"
#include "common/slurm/conf.h"
#include "common/slurm/record.h"
#include "common/why.h"

#define HOST \
	"snuma1:T2:C0-31:L1-8x2:N1-4x4:S1-2x8:I0-4:E14-15:K1x4.2:O0.3.4.7.8.11.12.15.0.7:M8240x5:F1:G0.3.0.1.8.15:A4.7:Z"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

/* No task gets a CPU outside the job's cores. */
static void check_binding(const snuma_binding_t *binding,
			  const snuma_cores_t *job_cores)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc(), own = hwloc_bitmap_alloc();

	snuma_binding_core_ids(binding->shape, job_cores, own);
	for (int task = 0; task < 4; task++) {
		snuma_binding_cpus(binding, task, cpus);
		require(!hwloc_bitmap_iszero(cpus) &&
			hwloc_bitmap_isincluded(cpus, own));
		require(!(snuma_binding_mems(binding, cpus) &
			  ~binding->shape->all_nodes));
	}
	free(snuma_binding_gpus(binding));
	hwloc_bitmap_free(cpus);
	hwloc_bitmap_free(own);
}

static void place(const snuma_hardware_t *hardware,
		  const snuma_request_t *request)
{
	static snuma_binding_t binding;
	static snuma_plan_t plan;
	snuma_spec_t spec = {.hardware = *hardware,
			     .usable = hardware->shape->domains[0].cores,
			     .cpus_per_core = hardware->shape->threads,
			     .gpus = hardware->devices.gpu_count,
			     .memory = 40000};
	snuma_demand_t demand = {.request = *request,
				 .cpus_per_task = 3,
				 .by_core = true,
				 .memory_per_cpu = 100,
				 .gpus_per_host = spec.gpus > 0};
	snuma_offer_t offer = {.ledger = snuma_ledger_create(1),
			       .demand = &demand,
			       .hosts = &(uint64_t){1}};
	snuma_error_t error;
	snuma_view_t view;
	snuma_why_t why;

	snuma_ledger_define(offer.ledger, 0, &spec);
	snuma_demand_count(&demand, &(snuma_counts_t){.tasks = 2});
	if (snuma_sizing_settle(&offer, &demand, "", &error) &&
	    snuma_explain_never(&offer, "", &error)) {
		snuma_fit_t fit = snuma_offer_fit(&offer, 0, 2, &view);

		snuma_why(&offer, &why);
		if (why.fits) {
			require(snuma_fit(&fit, 0, &plan));
			snuma_binding_of_plan(&binding, hardware->shape, &plan,
					      request);
			check_binding(&binding, &spec.usable);
		}
	}
	snuma_ledger_destroy(offer.ledger);
}

static const snuma_hardware_t *usual_host(void)
{
	static snuma_hardware_t hardware;
	static snuma_catalog_t *catalog;

	if (!catalog) {
		catalog = snuma_catalog_create();
		require(snuma_hardware_parse(catalog, HOST, &hardware, NULL));
	}
	return &hardware;
}

static void try_request(const snuma_request_t *request)
{
	snuma_request_t again;

	if (!snuma_request_check(request, NULL))
		return;
	require(snuma_request_parse(&again, snuma_request_format(request).text,
				    NULL));
	require(!memcmp(&again, request, sizeof(again)));
	place(usual_host(), request);
}

static void fuzz_request(const char *text)
{
	snuma_request_t request;
	snuma_error_t error;

	if (snuma_request_parse(&request, text, &error))
		try_request(&request);
	for (int flag = 0; flag < SNUMA_FLAG_COUNT; flag++) {
		snuma_given_t given = {0};

		if (snuma_flags_give(&given, flag, text, &error))
			try_request(&given.request);
	}
}

static void fuzz_shape(const char *text)
{
	static const char *const requests[] = {
		"", "mem=local,dist=balance:numa", "mem=prefer:hbm",
		"cpus=l3,mem=local:cxl", "exclusive=numa:all,near=gpu+nic"};
	snuma_catalog_t *catalog = snuma_catalog_create();
	snuma_hardware_t hardware;
	snuma_request_t request;
	snuma_error_t error;

	for (int i = 0; i < SNUMA_COUNT(requests) &&
			snuma_hardware_parse(catalog, text, &hardware, &error);
	     i++) {
		require(snuma_request_parse(&request, requests[i], NULL));
		place(&hardware, &request);
	}
	snuma_catalog_destroy(catalog);
}

/* A record comes to slurmd through the user's environment. */
static void fuzz_record(const char *text)
{
	static snuma_binding_t binding;
	static snuma_plan_t plan;
	snuma_step_t step = {.hardware = usual_host(),
			     .cpus_per_core = 2,
			     .job_cores = {{0x0f0f}},
			     .cores = {{0x0f0f}},
			     .tasks = 2,
			     .cpus_per_task = 4,
			     .gpus = 3};
	snuma_error_t error;
	const char *fields;

	if (!snuma_record_request(text, &step.job_request, &error))
		return;
	fields = snuma_record_fields(text, "n1");
	if (fields &&
	    snuma_plan_parse(&plan, fields, step.hardware->shape, &error) &&
	    snuma_binding_plan_is_true(&step, &plan, &error)) {
		step.plan = &plan;
		snuma_binding_of_plan(&binding, step.hardware->shape, &plan,
				      &step.job_request);
		check_binding(&binding, &step.job_cores);
	}
	if (snuma_binding_make(&binding, &step, &error))
		check_binding(&binding, &step.job_cores);
}

static void fuzz_conf(const char *text)
{
	static int file;
	snuma_hardware_t hardware = *usual_host();
	snuma_request_t request = {0};
	snuma_conf_t *conf;
	char path[32];

	/* These would have it read other files, and look up names. */
	if (strcasestr(text, "include") || strcasestr(text, "topology") ||
	    strchr(text, '\\') || strcasestr(text, "allow"))
		return;
	if (!file)
		file = memfd_create("fuzz", 0);
	require(!ftruncate(file, 0) &&
		pwrite(file, text, strlen(text), 0) >= 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	conf = snuma_conf_read(path);
	snuma_conf_apply(conf, "main", &request);
	if (snuma_conf_place_gpus(conf, "n1", &hardware, NULL))
		place(&hardware, &request);
	snuma_conf_destroy(conf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(const char *text);
	} targets[] = {{"request", fuzz_request},
		       {"shape", fuzz_shape},
		       {"record", fuzz_record},
		       {"conf", fuzz_conf}};
	static void (*run)(const char *text);
	char *text = strndup((const char *)data, size);

	for (int i = 0; !run && i < SNUMA_COUNT(targets); i++) {
		log_init("fuzz",
			 (log_options_t){.stderr_level = LOG_LEVEL_FATAL}, 0,
			 NULL);
		if (!xstrcmp(getenv("SNUMA_FUZZ"), targets[i].name))
			run = targets[i].run;
	}
	require(run && text);
	run(text);
	free(text);
	return 0;
}

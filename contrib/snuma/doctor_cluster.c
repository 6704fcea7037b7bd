/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of the controller, of the hosts and of the jobs on them. */
#include <stdlib.h>
#include <unistd.h>

#include "common/slurm/audit.h"
#include "common/view.h"
#include "contrib/snuma/doctor.h"
#include "contrib/snuma/holders.h"

#define COMPARE "make the NodeName line agree with slurmd -C on the host"
#define REPORT \
	"this is a fault of slurm-numa: report it, with snuma nodes --json for those hosts"

static void send_probe(void)
{
	char *env[] = {SNUMA_AUDIT_VARIABLE, NULL};
	will_run_response_msg_t *response = NULL;
	job_desc_msg_t probe;

	slurm_init_job_desc_msg(&probe);
	probe.name = "snuma doctor";
	probe.user_id = getuid();
	probe.group_id = getgid();
	probe.spank_job_env = env;
	probe.spank_job_env_size = 1;
	if (!slurm_job_will_run2(&probe, &response))
		slurm_free_will_run_response_msg(response);
}

/*
 * Slurm's library gives the message of a refusal to its log alone. To be freed.
 */
static char *ask_for_audit(void)
{
	FILE *log = tmpfile();
	char *text = snuma_alloc(sizeof(snuma_error_t), 4);

	if (!log)
		return text;
	log_alter_with_fp((log_options_t){.logfile_level = LOG_LEVEL_ERROR}, 0,
			  log);
	send_probe();
	log_flush();
	if (pread(fileno(log), text, 4 * sizeof(snuma_error_t) - 1, 0) < 0)
		*text = '\0';
	/* This closes the file. */
	log_alter_with_fp((log_options_t)LOG_OPTS_STDERR_ONLY, 0, NULL);
	return text;
}

void doctor_check_controller(void)
{
	char *message = ask_for_audit();
	char *rest = strstr(message, SNUMA_AUDIT_TAG " "), *parts[4];

	for (int i = 0; i < SNUMA_COUNT(parts); i++)
		parts[i] = strsep(&rest, i < 3 ? " " : "\n");
	if (!parts[3]) {
		doctor_find(
			DOCTOR_WARNING, NULL,
			"run this as root or an operator, whose jobs the site's own job_submit plugin must let pass",
			"it has not audited its ledger");
		free(message);
		return;
	}
	if (strcmp(parts[1], SNUMA_VERSION) != 0)
		doctor_find(
			DOCTOR_WARNING, NULL,
			"install one version everywhere, and restart slurmctld",
			"it runs slurm-numa %s, and this machine has " SNUMA_VERSION,
			parts[1]);
	if (*parts[2])
		doctor_find(
			DOCTOR_FAULT, parts[2],
			"the audit has rebuilt the ledger; if this returns, set Audit=yes in numa.conf and report it",
			"the controller's ledger differed from Slurm's records");
	if (*parts[3])
		doctor_find(DOCTOR_FAULT, NULL,
			    "correct the file, and run scontrol reconfigure",
			    "it has set numa.conf aside: %s", parts[3]);
	free(message);
}

static void check_memory(const node_info_t *node,
			 const snuma_hardware_t *hardware)
{
	int64_t ordinary = 0,
		counted = (int64_t)(node->real_memory - node->mem_spec_limit);

	for (int i = 0; i < hardware->shape->node_count; i++)
		ordinary += hardware->memory[i];
	/*
	 * Hosts of one kind differ by a few MiB, and are to make one finding.
	 */
	if (counted > ordinary + ordinary / 100)
		doctor_find(
			DOCTOR_WARNING, node->name,
			"lower RealMemory, or set the difference aside with MemSpecLimit",
			"Slurm counts %s for jobs, and without huge pages and GPUs' memory there is %d GiB",
			snuma_amount(counted).text, (int)(ordinary >> 10));
}

/* Every CPU that exists is in a socket, if any is. */
static int count_strays(const snuma_shape_t *shape)
{
	int count = shape->levels & snuma_levels_of(SNUMA_SOCKET) ?
			    shape->core_count :
			    0;

	snuma_each_domain(domain, shape, SNUMA_SOCKET)
		count -= domain->size;
	return count;
}

static void check_hardware(cluster_t *cluster, const node_info_t *node,
			   snuma_hardware_t *hardware, int gpus)
{
	const snuma_shape_t *shape = hardware->shape;
	snuma_error_t cause;
	char version[48];

	snprintf(version, sizeof(version), "%d.%d.%d", hardware->version[0],
		 hardware->version[1], hardware->version[2]);
	if (strcmp(version, SNUMA_VERSION) != 0)
		doctor_find(
			DOCTOR_WARNING, node->name,
			"install one version everywhere, and restart slurmd",
			"it runs slurm-numa %s, and this machine has " SNUMA_VERSION,
			version);
	if (hardware->real[0] != shape->core_count &&
	    hardware->real[1] != shape->core_count)
		doctor_find(DOCTOR_WARNING, node->name, COMPARE,
			    "Slurm counts %d cores, and the hardware has %d",
			    shape->core_count, hardware->real[0]);
	else if (hardware->real[0] != shape->core_count)
		doctor_find(
			DOCTOR_WARNING, node->name, COMPARE,
			"Slurm takes each thread for a core, so jobs may share cores");
	if (count_strays(shape))
		doctor_find(
			DOCTOR_WARNING, node->name,
			"bring its CPUs online, or define it with fewer cores",
			"Slurm maps %d cores to CPUs that are missing or taken twice, and they take no hard job",
			count_strays(shape));
	if (!(hardware->flags & SNUMA_CAN_FENCE))
		doctor_find(
			DOCTOR_WARNING, node->name,
			"give it task/cgroup, and ConstrainCores=yes in cgroup.conf; then restart slurmd",
			"it cannot fence memory, so it takes no job with --numa-mem=local");
	if (!snuma_conf_place_gpus(cluster->conf, node->name, hardware, &cause))
		doctor_find(DOCTOR_FAULT, node->name,
			    "correct GpuL3= or GpuNuma= in numa.conf",
			    "numa.conf cannot place its GPUs: %s", cause.text);
	else if (gpus && gpus != hardware->devices.gpu_count)
		doctor_find(
			DOCTOR_WARNING, node->name,
			"correct Gres=, or list each GPU's place with GpuNuma= in numa.conf",
			"Slurm has %d GPUs, and the places of %d are known, so it takes no job with --numa-near=gpu",
			gpus, hardware->devices.gpu_count);
	check_memory(node, hardware);
}

static void check_host(cluster_t *cluster, int number)
{
	const node_info_t *node = &cluster->nodes->node_array[number];
	const char *report = snuma_report_find(node->instance_type);
	snuma_hardware_t hardware;
	snuma_error_t cause;

	if (node->version && xstrcmp(node->version, SLURM_VERSION_STRING))
		doctor_find(
			DOCTOR_WARNING, node->name,
			"finish the upgrade, with slurm-numa built for the new Slurm",
			"it runs Slurm %s, and this machine has " SLURM_VERSION_STRING,
			node->version);
	if (cluster_hardware(cluster, number, &hardware))
		check_hardware(
			cluster, node, &hardware,
			holders_count_gpus(node->gres, &(snuma_gpus_t){0}));
	else if (report && snuma_hardware_parse(cluster->catalog, report,
						&hardware, &cause))
		doctor_find(
			DOCTOR_FAULT, node->name,
			COMPARE ", and restart its slurmd",
			"it reports %d cores, and the controller counts %d, so it takes no hard job",
			hardware.shape->core_count,
			node->sockets * node->cores);
	else if (report && (cause = snuma_report_failure(report)).text[0])
		doctor_find(DOCTOR_FAULT, node->name,
			    COMPARE ", and restart its slurmd",
			    "%s, so it takes no hard job", cause.text);
	else if (report)
		doctor_find(DOCTOR_FAULT, node->name,
			    "clear its InstanceType, and restart its slurmd",
			    "its report is damaged, so it takes no hard job");
	else if (node->slurmd_start_time && !IS_NODE_POWERED_DOWN(node))
		doctor_find(
			DOCTOR_FAULT, node->name,
			"add task/numa to its TaskPlugin and restart its slurmd, whose log has any other cause",
			"it has not reported its shape, so it takes no hard job");
	else
		doctor_find(
			DOCTOR_WARNING, node->name,
			"boot it once, or describe it with Topology= in numa.conf",
			"it has not booted, so hard jobs wait for it");
}

void doctor_check_hosts(cluster_t *cluster)
{
	for (int i = 0; i < cluster->count; i++)
		if (cluster->nodes->node_array[i].name)
			check_host(cluster, i);
}

static bool holds_a_core_twice(const snuma_host_t *host)
{
	snuma_cores_t held = {0};

	snuma_each_hold(hold, host) {
		if (hold->shares)
			continue;
		if (snuma_cores_meet(&held, &hold->cores))
			return true;
		snuma_cores_or(&held, &hold->cores);
	}
	return false;
}

static bool keeps_memory_rule(snuma_ledger_t *ledger, int host)
{
	snuma_claim_t nothing = {ledger->hosts[host].shape->all_nodes, 0,
				 false};
	snuma_view_t view;

	snuma_view_host(&view, ledger, host, &SNUMA_NOW, &(snuma_request_t){0});
	return !view.guarded || snuma_memory_admits(&view.claims, &nothing);
}

void doctor_check_units(const cluster_t *cluster)
{
	snuma_error_t cause;
	snuma_units_t *units = cluster_units(cluster, &cause);

	if (cause.text[0] && !snuma_conf_fault(cluster->conf))
		doctor_find(
			DOCTOR_WARNING, NULL,
			"list the units in numa.conf, or correct Slurm's topology",
			"there are no units, so --cu is refused: %s",
			cause.text);
	for (int host = 0; units && host < cluster->count; host++) {
		const char *name = cluster->nodes->node_array[host].name;

		if (name && units->unit_of[SNUMA_ISLAND][host] < 0)
			doctor_find(
				DOCTOR_WARNING, name,
				"add it to one, and run scontrol reconfigure",
				"the host is in no unit, so jobs with --cu do not use it");
	}
	snuma_units_destroy(units);
}

void doctor_check_ledger(cluster_t *cluster)
{
	uint64_t *all = cluster_all(cluster);
	static holders_t holders;

	holders_load(&holders, cluster, all, NULL);
	snuma_each_host(host, all, cluster->words) {
		const char *name = cluster->nodes->node_array[host].name;

		if (snuma_bits_test(holders.unplanned, host))
			doctor_find(
				DOCTOR_FAULT, name,
				"requeue the jobs for which snuma job shows no tasks there",
				"a hard job's plan does not fit the hardware or Slurm's record, so its new steps fail");
		if (!(slurm_conf.preempt_mode & PREEMPT_MODE_GANG) &&
		    holds_a_core_twice(&holders.ledger->hosts[host]))
			doctor_find(
				DOCTOR_WARNING, name,
				"nothing, if a suspended job was resumed there or partitions overlap in priority; else " REPORT,
				"two jobs hold the same core");
		if (!keeps_memory_rule(holders.ledger, host))
			doctor_find(
				DOCTOR_WARNING, name,
				"nothing, if KernelReserve has just been raised; else " REPORT,
				"more memory is promised than a local job's NUMA nodes hold");
	}
	free(all);
}

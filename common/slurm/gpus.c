/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/gpus.h"

struct tally {
	uint32_t position; /* among the job's hosts, or else the cluster's */
	bool selected;
	uint64_t count;
	snuma_gpus_t set;
	int entries;
	gres_job_state_t *last;
};

static int add_entry(void *item, void *context)
{
	const gres_state_t *state = item;
	gres_job_state_t *gres = state->gres_data;
	struct tally *tally = context;

	if (state->plugin_id != gres_get_gpu_plugin_id())
		return 0;
	tally->entries++;
	tally->last = gres;
	if (tally->selected) {
		if (gres->gres_bit_select &&
		    tally->position < gres->total_node_cnt)
			tally->set |= snuma_gpus_from(
				gres->gres_bit_select[tally->position]);
	} else if (gres->gres_cnt_node_alloc &&
		   tally->position < gres->node_cnt) {
		tally->count += gres->gres_cnt_node_alloc[tally->position];
		if (gres->gres_bit_alloc)
			tally->set |= snuma_gpus_from(
				gres->gres_bit_alloc[tally->position]);
	}
	return 0;
}

int snuma_gpus_held(const job_record_t *record, int position, snuma_gpus_t *set)
{
	struct tally tally = {.position = position};

	if (record->gres_list_alloc)
		list_for_each_ro(record->gres_list_alloc, add_entry, &tally);
	*set = tally.set;
	return (int)MIN(tally.count, INT16_MAX);
}

static struct tally selection(const job_record_t *record,
			      const node_record_t *node)
{
	struct tally tally = {.position = node->index, .selected = true};

	if (record->gres_list_req)
		list_for_each_ro(record->gres_list_req, add_entry, &tally);
	return tally;
}

snuma_gpus_t snuma_gpus_selected(const job_record_t *record,
				 const node_record_t *node)
{
	return selection(record, node).set;
}

static const gres_node_state_t *gpus_of(const node_record_t *node)
{
	uint32_t id = gres_get_gpu_plugin_id();
	const gres_state_t *state =
		list_find_first_ro(node->gres_list, gres_find_id, &id);

	return state ? state->gres_data : NULL;
}

/* Where shards of a GPU are in use, the ledger takes it for free. */
static snuma_gpus_t shared_out(const gres_node_state_t *gpus)
{
	const gres_node_state_t *shards =
		gpus->alt_gres ? gpus->alt_gres->gres_data : NULL;
	snuma_gpus_t busy = 0;

	for (int i = 0; shards && i < shards->topo_cnt; i++)
		if (shards->topo_gres_cnt_alloc[i])
			busy |= snuma_gpus_from(shards->topo_gres_bitmap[i]);
	return busy;
}

static bool has_links(const gres_node_state_t *gpus)
{
	for (int i = 0; gpus->links_cnt && i < gpus->link_len; i++)
		for (int j = 0; j < gpus->link_len; j++)
			if (gpus->links_cnt[i][j] > 0)
				return true;
	return false;
}

/* The selected GPUs, and the free ones that would do as well. */
static snuma_gpus_t alternatives(const snuma_job_t *job,
				 const node_record_t *node,
				 const struct tally *tally)
{
	const gres_node_state_t *gpus = tally->set ? gpus_of(node) : NULL;
	snuma_gpus_t of_type = 0;

	if (!gpus || tally->entries != 1 || job->keeps_gpus ||
	    node->gpu_spec_bitmap)
		return tally->set;
	for (int i = 0; i < gpus->topo_cnt; i++)
		if (tally->last->type_name &&
		    gpus->topo_type_id[i] == tally->last->type_id)
			of_type |= snuma_gpus_from(gpus->topo_gres_bitmap[i]);
	if (!tally->last->type_name)
		of_type = ~0U;
	return tally->set | (of_type & ~snuma_gpus_from(gpus->gres_bit_alloc) &
			     ~shared_out(gpus));
}

snuma_gpus_t snuma_gpus_eligible(const snuma_job_t *job,
				 const node_record_t *node)
{
	struct tally tally = selection(job->record, node);
	const gres_node_state_t *gpus = tally.set ? gpus_of(node) : NULL;

	/* Slurm has chosen GPUs that are well linked, which we cannot weigh. */
	if (gpus && !snuma_request_gpu_level(&job->demand.request) &&
	    snuma_mems_count(tally.set) > 1 && has_links(gpus))
		return tally.set;
	return alternatives(job, node, &tally);
}

bool snuma_gpus_recount(const snuma_job_t *job, const node_record_t *node,
			int count)
{
	struct tally tally = selection(job->record, node);
	snuma_gpus_t more = alternatives(job, node, &tally) & ~tally.set;
	bitstr_t *bits =
		tally.set ? tally.last->gres_bit_select[node->index] : NULL;

	if (tally.entries != 1 || !tally.last->gres_cnt_node_select)
		return false;
	tally.last->gres_cnt_node_select[node->index] = count;
	if (!bits)
		return true;
	while (bit_set_count(bits) > count)
		bit_clear(bits, bit_fls(bits));
	snuma_each_node(gpu, more)
		if (gpu < bit_size(bits) && bit_set_count(bits) < count)
			bit_set(bits, gpu);
	return bit_set_count(bits) == count;
}

void snuma_gpus_select(job_record_t *record, const node_record_t *node,
		       snuma_gpus_t gpus)
{
	struct tally tally = selection(record, node);
	bitstr_t *bits;

	if (!gpus || !tally.last || gpus == tally.set ||
	    snuma_mems_count(gpus) != snuma_mems_count(tally.set))
		return;
	bits = tally.last->gres_bit_select[node->index];
	bit_clear_all(bits);
	snuma_each_node(gpu, gpus)
		bit_set(bits, gpu);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/reasons.h"

#include "common/forecast.h"
#include "common/room.h"
#include "common/why.h"
#include "src/common/parse_time.h"

static const char *const asides[ASIDE_KINDS][2] = {
	{"unwanted",
	 "left out by --nodelist, --exclude, --constraint or --reservation"},
	{"down", "down, drained or not responding"},
	{"reserved", "in a reservation"},
	{"hidden", "in use by jobs that you may not see"},
};

static void add_reason(json_object *list, const char *name, const char *text,
		       int hosts)
{
	json_object *item;

	if (!hosts)
		return;
	item = json_append(list);
	json_put_text(item, "reason", name);
	json_put_text(item, "text", text);
	json_put_number(item, "hosts", hosts);
}

static void put_time(json_object *object, const char *key, time_t time)
{
	char text[256];

	slurm_make_time_str(&time, text, sizeof(text));
	json_put_text(object, key, text);
}

static void describe_miss(json_object *miss, const order_t *order,
			  const snuma_why_t *why, const cluster_t *cluster)
{
	const snuma_hold_t *first =
		order->offer.ledger->hosts[why->nearest].holds;

	json_put_text(miss, "host",
		      cluster->nodes->node_array[why->nearest].name);
	json_put_text(miss, "reason", snuma_reason_name(why->nearest_reason));
	json_put_text(
		miss, "text",
		snuma_reason_phrase(why->nearest_reason, &order->demand.request)
			.text);
	json_put_number(miss, "tasks", why->nearest_tasks);
	json_put_text(miss, "free",
		      snuma_why_host(&order->offer, why->nearest).text);
	if (first) {
		json_put_number(miss, "next_job", first->job);
		put_time(miss, "next_end", first->end);
	}
}

void reasons_describe(json_object *object, const order_t *order,
		      const cluster_t *cluster)
{
	const snuma_request_t *request = &order->demand.request;
	json_object *list = json_put_array(object, "reasons");
	snuma_choice_t choice = {0};
	snuma_why_t why;
	time_t at;

	snuma_why(&order->offer, &why);
	json_put_flag(object, "fits", why.fits);
	json_put_number(object, "tasks", order->demand.tasks);
	json_put_number(object, "tasks_that_fit", why.tasks);
	for (int reason = SNUMA_REASONS; reason--;)
		add_reason(list, snuma_reason_name(reason),
			   snuma_reason_phrase(reason, request).text,
			   why.hosts[reason]);
	for (int aside = 0; aside < ASIDE_KINDS; aside++)
		add_reason(list, asides[aside][0], asides[aside][1],
			   order->aside[aside]);
	if (request->cu.count)
		json_put_text(object, "room_in_units",
			      snuma_room_describe(&order->offer).text);
	if (why.nearest >= 0)
		describe_miss(json_put_object(object, "nearest_miss"), order,
			      &why, cluster);

	list = json_put_array(object, "relax");
	snuma_each_node(option, why.relax)
		json_put_text(json_append(list), "option",
			      snuma_request_flag(request, option).text);
	if (!why.fits && !order->offer.required &&
	    snuma_forecast(&order->offer, SNUMA_NEVER, &at, &choice))
		put_time(object, "room_at", at);
	snuma_choice_free(&choice);
}

void reasons_print(json_object *object)
{
	json_object *miss = json_object_object_get(object, "nearest_miss");
	const char *before = "  There would be room now without ";

	puts("    HOSTS  REASON");
	json_each(reason, object, "reasons")
		printf("    %5d  %s\n", (int)json_number(reason, "hosts"),
		       json_text(reason, "text"));
	if (json_number(object, "fits"))
		return;
	if (json_number(object, "tasks_that_fit"))
		printf("  Between them they have room for %s of its %s tasks.\n",
		       json_text(object, "tasks_that_fit"),
		       json_text(object, "tasks"));
	if (json_text(object, "room_in_units"))
		printf("  Units: %s.\n", json_text(object, "room_in_units"));
	if (miss) {
		printf("  Nearest miss: %s, with %s.\n    %s.\n",
		       json_text(miss, "host"), json_text(miss, "text"),
		       json_text(miss, "free"));
		if (json_text(miss, "next_job"))
			printf("    Job %s ends there by %s.\n",
			       json_text(miss, "next_job"),
			       json_text(miss, "next_end"));
	}
	json_each(item, object, "relax") {
		printf("%s%s", before, json_text(item, "option"));
		before = ", or without ";
	}
	if (json_count(object, "relax"))
		puts(".");
	else
		puts("  Relaxing one NUMA option would not make room.");
	if (json_text(object, "room_at"))
		printf("  Running jobs leave room by %s, if no other job comes first.\n",
		       json_text(object, "room_at"));
}

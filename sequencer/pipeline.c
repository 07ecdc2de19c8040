#include "sequencer/pipeline.h"

#include "proto/base/must.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

struct pipeline {
    struct unit *unit;
    struct link *link; /* NULL until the subscriber attaches. */
    struct chore serving;
};

static bool has_room(const void *self)
{
    const struct pipeline *pipeline = self;
    return pipeline->link != NULL && link_has_credit(pipeline->link);
}

static void take(void *self, struct slice run, uint64_t count, uint64_t first, uint64_t end,
                 bool is_gap)
{
    struct pipeline *pipeline = self;
    link_send_data(
        pipeline->link,
        ENVELOPE(DELIVERY, Delivery, delivery, .first = first, .end = end, .gap = is_gap), run);
    scoring_count_delivery(pipeline->unit, run.bytes, count);
}

static void serve(void *unit)
{
    unit_supply(unit);
}

static void resume(void *unit)
{
    unit_wake(unit);
}

/* A subscriber that resumes is placed anew. */
static void ended(void *unit, const struct error *reason)
{
    (void)reason;
    unit_remove(unit, NULL);
}

static enum status attach(void *self, struct link *link, const Wire__Attach *request,
                          struct error *error)
{
    static const struct link_handler handler = {link_receive_nothing, resume, ended};
    (void)request;
    struct pipeline *pipeline = self;
    if (pipeline->link != NULL) {
        return FAIL(error, STATUS_PROTOCOL, "the subscriber is attached already");
    }
    pipeline->link = link;
    link_adopt(link, &handler, pipeline->unit, 0);
    unit_wake(pipeline->unit);
    return STATUS_OK;
}

static void free_pipeline(void *self, const struct error *reason)
{
    struct pipeline *pipeline = self;
    if (reason != NULL) {
        unit_supply(pipeline->unit); /* Its next sequencer then need not look for these. */
        link_close(pipeline->link, reason);
    }
    roster_leave(&pipeline->unit->feed->sequencer->next_step, &pipeline->serving.place);
    free(pipeline);
}

static const struct taker taker = {has_room, take, attach, free_pipeline};

bool pipeline_take_over(struct unit *unit, const Wire__Place *place)
{
    if (unit->taker != &taker || ((const struct pipeline *)unit->self)->link != NULL ||
        MAX(place->from, MAX(place->matched_from, place->known_from)) > unit->covered) {
        return false;
    }
    unit->token = place->token;
    unit->sent = place->from;
    unit->known_from = place->known_from;
    return true;
}

void pipeline_begin(struct unit *unit)
{
    struct pipeline *pipeline = must_allocate(sizeof *pipeline);
    *pipeline = (struct pipeline){.unit = unit, .serving = {.run = serve, .owner = unit}};
    unit->taker = &taker;
    unit->self = pipeline;
    unit->serving = &pipeline->serving;
}

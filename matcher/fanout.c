#include "matcher/fanout.h"

#include "proto/base/must.h"
#include "proto/cubes/ring.h"
#include "proto/match/run.h"

struct outflow {
    struct fanout *fanout;
    struct link *link;
    struct run_writer run;
    struct buffer groups; /* Of the event in hand. */
};

struct fanout {
    void (*changed)(void *owner, bool is_broken);
    void *owner;
    struct ring *ring;
    struct map steers; /* By subscriber: a bit for each seat, where a pointer would be. */
    uint64_t first;
    size_t count;
    struct outflow outflows[];
};

static void resume(void *owner)
{
    const struct fanout *fanout = ((struct outflow *)owner)->fanout;
    fanout->changed(fanout->owner, false);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct outflow *outflow = owner;
    outflow->link = NULL;
    outflow->fanout->changed(outflow->fanout->owner, true);
}

struct fanout *fanout_new(struct matcher *matcher, const Wire__Pass *pass,
                          void (*changed)(void *owner, bool is_broken), void *owner)
{
    static const struct link_handler handler = {link_receive_nothing, resume, ended};
    uint64_t nodes[SEATS_MAX];
    if (pass->n_seats == 0 || pass->n_seats > SEATS_MAX) {
        return NULL;
    }
    for (size_t i = 0; i < pass->n_seats; i++) {
        if (pass->seats[i]->node == NULL) {
            return NULL;
        }
        nodes[i] = pass->seats[i]->node->id;
    }
    struct fanout *fanout = must_allocate(sizeof *fanout + pass->n_seats * sizeof(struct outflow));
    *fanout = (struct fanout){changed, owner,       ring_new(nodes, pass->n_seats),
                              {0},     pass->first, pass->n_seats};
    for (size_t i = 0; i < fanout->count; i++) {
        struct outflow *outflow = &fanout->outflows[i];
        outflow->fanout = fanout;
        outflow->link = site_open(
            cluster_meet(matcher->cluster, pass->seats[i]->node), matcher->links, ROLE_SEQUENCER,
            ENVELOPE(OPEN_SOURCE, OpenSource, open_source, .feed = pass->seats[i]->feed,
                     .pass = pass->pass, .source = pass->source),
            &handler, outflow, 0);
    }
    return fanout;
}

void fanout_free(struct fanout *fanout)
{
    if (fanout == NULL) {
        return;
    }
    for (size_t i = 0; i < fanout->count; i++) {
        link_close(fanout->outflows[i].link, NULL);
        buffer_release(&fanout->outflows[i].run.out);
        buffer_release(&fanout->outflows[i].groups);
    }
    ring_free(fanout->ring);
    map_release(&fanout->steers);
    free(fanout);
}

static uint64_t steered_seats(const struct fanout *fanout, uint64_t subscriber)
{
    return (uintptr_t)map_get(&fanout->steers, subscriber);
}

/* Seats are only added, since the one that had the subscriber may not yet know that it has gone. */
void fanout_steer(struct fanout *fanout, const Wire__Steer *steer)
{
    uint64_t seats = steered_seats(fanout, steer->subscriber) | UINT64_C(1)
                                                                    << steer->seat % fanout->count;
    fanout_forget(fanout, steer->subscriber);
    MUST(map_put(&fanout->steers, steer->subscriber, (void *)(uintptr_t)seats));
}

void fanout_forget(struct fanout *fanout, uint64_t subscriber)
{
    map_remove(&fanout->steers, subscriber);
}

bool fanout_has_credit(const struct fanout *fanout)
{
    bool has_credit = true;
    for (size_t i = 0; i < fanout->count; i++) {
        has_credit &= link_has_credit(fanout->outflows[i].link);
    }
    return has_credit;
}

static void split(struct fanout *fanout, struct run_entry entry)
{
    uint64_t used = 0;
    struct bytes groups = entry.groups;
    for (struct run_group group; run_read_group(&groups, &group);) {
        uint64_t seats = steered_seats(fanout, group.subscriber) |
                         UINT64_C(1) << ring_find(fanout->ring, group.subscriber);
        for (used |= seats; seats != 0; seats &= seats - 1) {
            buffer_append(&fanout->outflows[__builtin_ctzll(seats)].groups, group.encoded);
        }
    }
    for (; used != 0; used &= used - 1) {
        struct outflow *outflow = &fanout->outflows[__builtin_ctzll(used)];
        entry.groups = buffer_bytes(&outflow->groups);
        run_write(&outflow->run, &entry);
        MUST(!outflow->groups.failed && !outflow->run.out.failed);
        buffer_clear(&outflow->groups);
    }
}

void fanout_send(struct fanout *fanout, struct bytes run, uint64_t end, uint64_t committed_ns,
                 uint64_t matching_ns)
{
    struct run_reader reader = {0};
    run_reader_start(&reader, run);
    for (struct run_entry entry; fanout->count > 1 && run_read(&reader, &entry);) {
        split(fanout, entry);
    }
    for (struct outflow *outflow = fanout->outflows; outflow < fanout->outflows + fanout->count;
         outflow++) {
        link_send_data(
            outflow->link,
            ENVELOPE(PART, Part, part, .first = fanout->first, .end = end,
                     .committed_ns = committed_ns, .matching_ns = matching_ns),
            (struct slice){.bytes = fanout->count > 1 ? buffer_bytes(&outflow->run.out) : run});
        buffer_release(&outflow->run.out);
        run_writer_clear(&outflow->run);
    }
    fanout->first = end;
}

#include "sequencer/lockstep.h"

#include "proto/base/must.h"
#include "sequencer/intake.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

/* One member's part in a step. */
struct share {
    struct edge edge; /* First, so that the graph's edge is the share. */
    struct member *member;
    struct match match;
};

/* An event, or one member's gap. */
struct step {
    struct vertex vertex; /* Likewise. */
    size_t awaited;
    struct share shares[];
};

struct member {
    struct set *set;
    struct unit *unit;
    struct link *link;
    bool has_attached; /* A member that resumes is placed anew. */
    struct intake intake;
    uint64_t told;         /* The end of its last delivery. */
    uint64_t acknowledged; /* It has handled everything below this. */
    uint64_t barrier;      /* It may have shared any step below this, in an earlier graph. */
    struct share *oldest;  /* In the graph. */
    bool is_awaited;       /* That share's step is out, and it has not acknowledged it. */
    uint64_t silent_ms;    /* Since when the set has waited for it, or 0. */
    struct roster_place place;
};

struct set {
    struct feed *feed;
    uint64_t key;
    struct roster members;
    size_t attached;
    bool is_halted;
    struct pgbuilder graph;
    struct chore serving;
    struct chore ticking;
};

#define FOR_EACH_MEMBER(name, set)                                                                 \
    for (struct member * (name) = roster_first(&(set)->members); (name) != NULL;                   \
         (name) = roster_after(&(name)->place))

static void step_free(struct vertex *vertex)
{
    for (struct edge *edge = vertex->edges; edge != NULL; edge = edge->sibling) {
        slice_release(&((struct share *)edge)->match.run);
    }
    free(vertex);
}

static void start_afresh(struct set *set)
{
    if (set->graph.slots.count == 0) {
        return;
    }
    FOR_EACH_MEMBER (member, set) {
        const struct share *share = member->oldest;
        while (share != NULL && share->match.end <= member->acknowledged) {
            share = (const struct share *)share->edge.successor;
        }
        if (share != NULL) {
            intake_clear(&member->intake);
            unit_rewind(member->unit, share->match.entry.position);
        }
        member->barrier = MAX(member->told, intake_position(&member->intake, member->unit));
        member->oldest = NULL;
        member->is_awaited = false;
    }
    pgbuilder_clear(&set->graph, step_free);
}

/* The member with the lowest match, if no other can yet turn out to have one as low. */
static struct member *find_lowest(struct set *set)
{
    struct member *lowest = NULL;
    uint64_t known_end = UINT64_MAX;
    FOR_EACH_MEMBER (member, set) {
        const struct match *next = &member->intake.next;
        unit_supply(member->unit);
        if (!member->intake.has_next) {
            known_end = MIN(known_end, member->unit->sent);
        } else if (lowest == NULL || next->entry.position < lowest->intake.next.entry.position) {
            lowest = member;
        }
    }
    return lowest != NULL && lowest->intake.next.entry.position < known_end ? lowest : NULL;
}

static bool shares_step(const struct member *member, const struct member *lowest,
                        const struct match *match)
{
    const struct match *next = &member->intake.next;
    return member == lowest || (member->intake.has_next && !next->is_gap && !match->is_gap &&
                                next->entry.position == match->entry.position);
}

/* False if the step has to wait for a barrier. */
static bool add_step(struct set *set, const struct member *lowest)
{
    struct match match = lowest->intake.next;
    size_t count = 0;
    FOR_EACH_MEMBER (member, set) {
        if (shares_step(member, lowest, &match)) {
            if (match.entry.position >= member->barrier &&
                pgbuilder_floor(&set->graph) < member->barrier) {
                return false;
            }
            count++;
        }
    }
    size_t bytes = sizeof(struct step) + count * sizeof(struct share);
    struct step *step = must_allocate(bytes);
    struct share *share = step->shares;
    FOR_EACH_MEMBER (member, set) {
        if (shares_step(member, lowest, &match)) {
            *share = (struct share){.member = member, .match = intake_take(&member->intake)};
            pgbuilder_link(&set->graph, &step->vertex, &share->edge, member->unit->id);
            member->oldest = member->oldest == NULL ? share : member->oldest;
            member->barrier = match.entry.position < member->barrier ? member->barrier : 0;
            bytes += match_bytes(&share++->match);
        }
    }
    pgbuilder_add(&set->graph, &step->vertex, match.entry.position, bytes);
    return true;
}

static void deliver(struct member *member, struct slice run, uint64_t end, bool is_gap)
{
    if (member->told < end && member->link != NULL && link_has_credit(member->link)) {
        link_send_data(member->link,
                       ENVELOPE(DELIVERY, Delivery, delivery, .first = member->told, .end = end,
                                .gap = is_gap),
                       run);
        scoring_count_delivery(member->unit, run.bytes, 1);
        member->told = end;
    }
}

static void send_share(struct member *member)
{
    const struct match *match = &member->oldest->match;
    if (match->is_gap) {
        deliver(member, (struct slice){0}, match->entry.position, false);
        deliver(member, (struct slice){0}, match->end, true);
        return;
    }
    struct run_writer writer = {0};
    struct slice run;
    run_write(&writer, &match->entry);
    MUST(!writer.out.failed && slice_copy(&run, buffer_bytes(&writer.out)));
    deliver(member, run, match->end, false);
    slice_release(&run);
    buffer_release(&writer.out);
}

static void finish_step(struct set *set, struct step *step)
{
    for (struct edge *edge = step->vertex.edges; edge != NULL; edge = edge->sibling) {
        ((struct share *)edge)->member->oldest = (struct share *)edge->successor;
    }
    pgbuilder_finish(&set->graph, &step->vertex);
    step_free(&step->vertex);
    chore_ask(&set->feed->sequencer->next_step, &set->serving);
}

static void begin_step(struct set *set, struct step *step)
{
    pgbuilder_hold(&set->graph, &step->vertex);
    for (struct edge *edge = step->vertex.edges; edge != NULL; edge = edge->sibling) {
        struct member *member = ((struct share *)edge)->member;
        member->is_awaited = member->acknowledged < member->oldest->match.end;
        if (member->is_awaited) {
            step->awaited++;
            send_share(member);
        }
    }
    if (step->awaited == 0) {
        finish_step(set, step);
    }
}

static void serve(void *owner)
{
    struct set *set = owner;
    chore_ask(&set->feed->sequencer->next_tick, &set->ticking);
    if (set->attached < set->members.count || set->is_halted) {
        return;
    }
    const struct member *lowest;
    while (pgbuilder_has_room(&set->graph) && (lowest = find_lowest(set)) != NULL &&
           add_step(set, lowest)) {
    }
    for (struct vertex *vertex; (vertex = pgbuilder_next(&set->graph)) != NULL;) {
        begin_step(set, (struct step *)vertex);
    }
}

static void time_silence(struct member *member)
{
    struct sequencer *sequencer = member->set->feed->sequencer;
    const struct unit *unit = member->unit;
    member->silent_ms = member->silent_ms == 0 ? sequencer->now_ms : member->silent_ms;
    if (sequencer->now_ms - member->silent_ms >= sequencer->config.settings.ack_timeout_ms) {
        link_send(unit->feed->broker,
                  ENVELOPE(EVICT, Evict, evict, .subscriber = unit->id, .token = unit->token));
    }
    chore_ask(&sequencer->next_tick, &member->set->ticking);
}

static void tick(void *owner)
{
    struct set *set = owner;
    FOR_EACH_MEMBER (member, set) {
        if (member->link == NULL || member->is_awaited) {
            time_silence(member);
        } else if (member->oldest != NULL) {
            deliver(member, (struct slice){0}, member->oldest->match.entry.position, false);
        } else {
            deliver(member, (struct slice){0}, intake_position(&member->intake, member->unit),
                    false);
        }
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct member *member = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_RECEIPT ||
        message->envelope->receipt->cursor > member->told) {
        return link_refuse(message, error);
    }
    if (message->envelope->receipt->cursor > member->acknowledged) {
        member->acknowledged = message->envelope->receipt->cursor;
        member->silent_ms = 0;
    }
    if (member->is_awaited && member->acknowledged >= member->oldest->match.end) {
        struct step *step = (struct step *)member->oldest->edge.vertex;
        member->is_awaited = false;
        if (--step->awaited == 0) {
            finish_step(member->set, step);
        }
    }
    return STATUS_OK;
}

static void resume(void *owner)
{
    struct member *member = owner;
    if (member->is_awaited) {
        send_share(member);
    }
    unit_wake(member->unit);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct member *member = owner;
    member->link = NULL;
    member->set->attached--;
    unit_wake(member->unit);
}

static bool has_room(const void *self)
{
    return !((const struct member *)self)->intake.has_next;
}

/* A gap below `told` is not sent, but it stands for any events there that the member still owes. */
static void take(void *self, struct slice run, uint64_t count, uint64_t first, uint64_t end,
                 bool is_gap)
{
    (void)count;
    struct member *member = self;
    intake_fill(&member->intake, run, first, end, is_gap);
}

static enum status attach(void *self, struct link *link, const Wire__Attach *request,
                          struct error *error)
{
    static const struct link_handler handler = {receive, resume, ended};
    struct member *member = self;
    if (member->has_attached || request->cursor > member->told) {
        return FAIL(error, STATUS_PROTOCOL, "the subscriber attached twice, or beyond its start");
    }
    if (request->cursor < member->told) {
        unit_rewind(member->unit, request->cursor);
    }
    member->link = link;
    member->has_attached = true;
    member->acknowledged = request->cursor;
    member->barrier = member->told;
    member->silent_ms = 0;
    member->set->attached++;
    link_adopt(link, &handler, member, 0);
    unit_wake(member->unit);
    return STATUS_OK;
}

static void set_free(struct set *set)
{
    map_remove(&set->feed->sets, set->key);
    pgbuilder_clear(&set->graph, step_free);
    roster_leave(&set->feed->sequencer->next_step, &set->serving.place);
    roster_leave(&set->feed->sequencer->next_tick, &set->ticking.place);
    free(set);
}

static void free_member(void *self, const struct error *reason)
{
    struct member *member = self;
    struct set *set = member->set;
    if (reason != NULL) {
        link_close(member->link, reason);
    }
    start_afresh(set);
    unit_wake(member->unit);
    set->attached -= member->link != NULL;
    roster_leave(&set->members, &member->place);
    intake_clear(&member->intake);
    free(member);
    if (set->members.count == 0) {
        set_free(set);
    }
}

/* The seed is secret and the hash is wide, so two names are taken never to share one. */
static struct set *find_or_make(struct feed *feed, struct bytes name)
{
    uint64_t key = hash_bytes(name, feed->sets.seed);
    struct set *set = map_get(&feed->sets, key);
    if (set == NULL) {
        set = must_allocate(sizeof *set);
        *set = (struct set){.feed = feed,
                            .key = key,
                            .graph = {.budget = &feed->sequencer->graphs},
                            .serving = {.run = serve, .owner = set},
                            .ticking = {.run = tick, .owner = set}};
        MUST(map_put(&feed->sets, key, set));
    }
    return set;
}

static const struct taker taker = {has_room, take, attach, free_member};

void lockstep_halt(struct unit *unit)
{
    if (unit->taker == &taker) {
        ((struct member *)unit->self)->set->is_halted = true;
    }
}

void lockstep_begin(struct unit *unit, struct bytes name)
{
    struct set *set = find_or_make(unit->feed, name);
    struct member *member = must_allocate(sizeof *member);
    start_afresh(set);
    *member = (struct member){.set = set, .unit = unit, .told = unit->sent};
    roster_join(&set->members, &member->place, member);
    unit->taker = &taker;
    unit->self = member;
    unit->serving = &set->serving;
    unit_wake(unit);
}

/* A history once it has been read: who did and saw what, and when. */
#pragma once

#include "proto/base/interner.h"
#include "proto/base/must.h"
#include "proto/base/stream_name.h"
#include "proto/filter/evaluate.h"

#define NEVER UINT64_MAX

/* Lines give the order of things. Time serves only the rules that speak of time. */
struct stamp {
    uint64_t line;
    uint64_t ms;
};

#define STAMP_NEVER ((struct stamp){NEVER, NEVER})

/* An event that was published. */
struct fact {
    struct actor *publisher;
    size_t index;
    struct names names;
    struct buffer encoded;
    struct buffer json;
    struct event event;
    struct stamp published;
    struct stamp acknowledged;

    struct ledger *ledger; /* NULL if nobody saw it. */
    uint64_t position;
    uint64_t seen_line;
    bool is_final;           /* The stream holds it at the end. */
    bool is_dead;            /* So does the stream of dead letters. */
    bool may_have_been_dead; /* That stream is in memory, and may have begun afresh by itself. */
    /* With sync=1s, a power cut can take an event that has been delivered and not acknowledged, so
     * that it is stored again. This is then the event as it was seen at a lower position. */
    struct fact *ghost;

    size_t rank;            /* Its place in the ledger. */
    uint64_t settled_line;  /* By then it was in the log, since it or a later one was. */
    uint64_t unstored_line; /* Until then it was not, since it or an earlier one was unpublished. */
    bool may_be_lost;       /* In a way that the stream's settings allow. */
};

/* The events that anybody saw in one incarnation of the stream, by position. */
struct ledger {
    uint64_t incarnation;
    ARRAY(struct fact *) facts;
};

struct sighting {
    struct fact *fact;
    struct actor *actor;
    size_t index; /* Among the actor's. */
    struct stamp got;
    uint64_t handled_line;
    ARRAY(uint64_t) ids;
};

struct range {
    uint64_t first;
    uint64_t end;
    struct stamp told;
};

enum change_kind {
    CHANGE_OPEN,
    CHANGE_EDIT,
    CHANGE_SWAP,
};

struct change {
    enum change_kind kind;
    struct actor *actor;
    ARRAY(struct filter *) adds;
    ARRAY(uint64_t) removes;
    uint64_t call_line;
    uint64_t return_line;
    bool is_made; /* Otherwise it may or may not have been. */
    uint64_t first_id;
};

enum part {
    PART_NONE,
    PART_PUBLISHER,
    PART_SUBSCRIBER,
    PART_AUDITOR, /* It reads the whole stream at the end... */
    PART_CORONER, /* ...or the dead letters. */
};

enum origin {
    ORIGIN_NOW,
    ORIGIN_START,
    ORIGIN_POSITION,
};

/* One publisher or subscriber in one process. */
struct actor {
    struct name label;
    enum part part;
    struct stamp began;
    struct stamp ended;
    enum status failure; /* STATUS_OK if it was closed or killed, or is running. */
    bool is_closed;

    struct name id_attribute;
    ARRAY(struct fact *) facts;
    uint64_t acknowledged;
    uint64_t repeats;

    enum origin origin;
    uint64_t asked_position;
    struct name name;
    struct name key;
    struct name set;
    bool is_group;
    bool keeps_filters;
    bool is_prompt; /* It reads each event as it comes. */

    struct stamp opened;
    struct ledger *ledger;
    uint64_t start;
    uint64_t position;
    struct change *staged;
    ARRAY(struct change *) changes;
    ARRAY(struct sighting *) sightings;
    size_t handled_count; /* So many of them, from the first on, are handled. */
    ARRAY(struct range) gaps;
    ARRAY(struct range) cursors; /* In a group: `end` is what it was told. */
    ARRAY(struct range) commits; /* `end` follows the last event that was handled. */
    struct attempt *attempt;     /* May be NULL. */
};

/* An opening that returned in one incarnation, as it may have acted on one that was lost meanwhile.
 * It borrows the filters. */
struct attempt {
    struct actor actor;
    struct change opening;
    struct change *changes[1];
};

/* The actors that are one subscriber to the server, in the order that they came to hold it. */
struct subscriber {
    struct ledger *ledger;
    ARRAY(struct actor *) actors;
    uint64_t start;
    bool is_group;
};

/* Bits, so that they make sets. */
enum fault_kind {
    FAULT_CRASH = 1 << 0,
    FAULT_POWER = 1 << 1,
    FAULT_FULL = 1 << 2,
    FAULT_LINK = 1 << 3,
    FAULT_STALL = 1 << 4,
    FAULTS_OF_CONTACT = FAULT_CRASH | FAULT_POWER | FAULT_LINK | FAULT_STALL,
    FAULTS_ALL = FAULTS_OF_CONTACT | FAULT_FULL,
};

struct fault {
    enum fault_kind kind;
    const struct actor *actor; /* NULL for the server. */
    struct stamp began;
    uint64_t duration_ms;
};

/* What the stream and the server were set to. Zero is off. */
struct terms {
    uint64_t is_memory;
    uint64_t sync_ms;    /* A power cut may lose what was acknowledged within this. */
    uint64_t has_copies; /* Each lets go of events by itself, so one may have what another lacks. */
    uint64_t retain_ms;
    uint64_t retain_bytes;
    uint64_t absence_ms;
    uint64_t reconnect_ms;
    uint64_t ack_timeout_ms;
    uint64_t tries_max;
    uint64_t ids_max;
    uint64_t delay_ms;    /* The longest that an undisturbed event takes to a prompt subscriber. */
    uint64_t recovery_ms; /* How long a fault may be felt after it is over. */
};

struct history {
    struct terms terms;
    struct interner labels;
    ARRAY(struct actor *) actors; /* By label. */
    ARRAY(struct ledger *) ledgers;
    ARRAY(struct fault) faults;
    ARRAY(struct subscriber) subscribers;
    struct stamp now;
    struct stamp finished; /* The faults had healed, and everybody had had time. */
    const struct actor *auditor;
    uint64_t final_first; /* The position of the first event that the stream holds at the end. */
    uint64_t final_end;   /* It follows the last event that cannot have been lost. */
    struct error verdict;
    uint64_t verdict_line;
};

/* Notes that a rule is broken, unless one already is. */
PRINTF_LIKE(4)
void history_object(struct history *history, const char *rule, uint64_t line, const char *format,
                    ...);

static inline bool history_is_sound(const struct history *history)
{
    return history->verdict.status == STATUS_OK;
}

static inline bool history_has_retention(const struct history *history)
{
    return history->terms.retain_ms > 0 || history->terms.retain_bytes > 0;
}

/* Whether retention may have taken the event by then. */
bool history_may_retire(const struct history *history, const struct fact *fact, struct stamp when);

/* Whether such a fault, of the server or of `actor`, may have been felt in [from_ms, to_ms]. */
bool history_is_disturbed(const struct history *history, const struct actor *actor, unsigned kinds,
                          uint64_t from_ms, uint64_t to_ms);

/* Whether the fault may have cost the stream some of its past. */
bool history_fault_loses(const struct history *history, const struct fault *fault);

static inline bool actor_is_named(const struct actor *actor)
{
    return actor->name.text[0] != '\0';
}

/* If it ever came to hold its subscriber, it had by this line. */
static inline uint64_t actor_holding_line(const struct actor *actor)
{
    return MIN(actor->opened.line, actor->ended.line);
}

/* Whether it was still there when the history finished. */
static inline bool actor_is_running(const struct history *history, const struct actor *actor)
{
    return actor->began.line < history->finished.line && actor->ended.line > history->finished.line;
}

/* Whether the actor had been told, by `line`, of a gap that holds the position. */
bool actor_has_gap_at(const struct actor *actor, uint64_t position, uint64_t line);
bool subscriber_has_gap_at(const struct subscriber *subscriber, uint64_t position, uint64_t line);

/* NULL if it never got the event. Not for a member of a group. */
const struct sighting *actor_find_sighting(const struct actor *actor, const struct fact *fact);

/* The rank of the first event at or after the position. */
size_t ledger_find(const struct ledger *ledger, uint64_t position);

/* Whether both have the same number, string or boolean at their paths. */
bool facts_agree(const struct fact *left, const struct name *left_path, const struct fact *right,
                 const struct name *right_path);

/* For messages. */
#define FACT_FORMAT "event %s/%zu"
#define FACT_WORDS(fact) (fact)->publisher->label.text, (fact)->index

/* An application that subscribes, and notes all that it does and sees. */
#pragma once

#include "client/core/subscription_set.h"
#include "tests/sim/process.h"

enum reader_duty {
    DUTY_NONE,
    DUTY_AUDIT, /* It reads the whole stream at the end... */
    DUTY_DEAD,  /* ...or the dead letters. */
};

struct reader_options {
    struct subscriber_start start;
    enum reader_duty duty;
    bool is_slow;     /* Only then may it work, skip or pause. */
    uint64_t work_ms; /* Between reading an event and acknowledging it. */
    uint64_t skips;   /* Unless 0, it never acknowledges an event whose n this divides. */
};

/* Owns its strings. */
struct filter_list {
    ARRAY(char *) texts;
};

struct reader {
    struct process process;
    struct reader_options options;
    struct subscription_set set;

    bool is_open;
    bool is_changing;
    struct filter_list adds; /* Of its opening, or its last change. */
    uint64_t removed_id;
    ARRAY(uint64_t) ids;    /* Of its filters, as far as it knows them. */
    uint64_t commit_wanted; /* 0 unless it waits for one. */

    uint64_t busy_until_ms;
    bool owes; /* An acknowledgement of... */
    uint64_t owed_position;
    uint64_t position;       /* As noted. */
    ARRAY(uint64_t) numbers; /* The n of each event that it got. */
    uint64_t gaps;
    uint64_t got_ms;   /* When it last got one... */
    uint64_t pause_ms; /* ...and the longest between two. */
};

/* Takes the filters. */
struct process *reader_new(const struct berth *berth, const struct reader_options *options,
                           struct filter_list filters);

/* NULL if the process is no subscriber. */
struct reader *reader_of(struct process *process);

/* For these, it must not be waiting. The first takes the filters. */
void reader_add(struct reader *reader, struct filter_list filters, bool removes_all);
void reader_remove(struct reader *reader, uint64_t id);
void reader_commit(struct reader *reader);

/* It reads nothing for that long, though its library goes on. */
void reader_pause(struct reader *reader, uint64_t duration_ms);

/* From now on it reads and acknowledges everything at once. */
void reader_hurry(struct reader *reader);

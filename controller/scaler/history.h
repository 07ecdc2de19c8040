/* The latest decisions and actions of scaling. When it is full, the oldest entry goes. */
#pragma once

#include "controller/driver.h"
#include "proto/base/fifo.h"

enum {
    HISTORY_ENTRIES_MAX = 400,
    HISTORY_REASON_BYTES = 2 * REASON_BYTES
};

struct history_entry {
    uint64_t unix_ms; /* 0 until the time is known. */
    enum layer layer; /* LAYER_COUNT if it is about both. */
    char action[16];
    uint32_t from; /* The wanted size. Only a decision makes the two differ. */
    uint32_t to;
    char node[NODE_NAME_BYTES];
    char reason[HISTORY_REASON_BYTES];
    double arrival_rate;
    double service_rate;
    double utilisation;
    double backlog;
    double waiting_s;
};

struct history {
    FIFO(struct history_entry) entries;
};

void history_release(struct history *history);

/* Returns its copy, whose texts have been made printable. */
const struct history_entry *history_add(struct history *history, const struct history_entry *entry);

/* Gives a time to the entries that have none. */
void history_date(struct history *history, uint64_t unix_ms);

/* One line for the operator's log. */
void history_write_line(const struct history_entry *entry, struct buffer *out);

/* Leaves one line of valid UTF-8, whatever a script printed or a cut left behind. */
void make_printable(char *text);

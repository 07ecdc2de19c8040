/* A follower, as its leader sees it.
 *
 * It says how far it knows its log to have committed. If the leader's log has the same place, it is
 * sent everything from there, and itself cuts what disagrees. Otherwise it starts again, from a
 * portrait if the log's beginning has gone. It is sent only what the leader has written, so two
 * records with one position and epoch are always the same. */
#pragma once

#include "broker/reading.h"

enum follower_stage {
    FOLLOWER_UNLINKED,
    FOLLOWER_ASKED,
    FOLLOWER_CHECKING, /* That the leader's log has `sent`. */
    FOLLOWER_SEEDING,
    FOLLOWER_FED,
};

struct follower {
    struct stream *stream;
    uint64_t disk;
    struct address_text address; /* Where it was last alive... */
    uint64_t alive_ms;           /* ...and when. */
    bool is_alive;

    enum follower_stage stage;
    struct link *link;
    uint64_t ask_ms;
    uint64_t wait_ms; /* Between askings. */
    bool has_refused;
    bool shows_our_loss; /* It is in sync, and has committed what we lack. */

    uint64_t copy;
    struct log_place sent;
    uint64_t held;
    uint64_t stuck_ms; /* Since when it has owed us headway, or 0. */
    uint64_t committed_told;
    uint64_t tell_ms;
    struct portrait *seed;
    struct reading reading;
    bool is_reading;

    /* Commits wait for it, though the charter does not have it in sync. */
    bool is_joining;
    bool was_proposed;

    bool was_in_sync; /* By the last revision of the charter. */
};

struct follower *follower_new(struct stream *stream, uint64_t disk);
void follower_free(struct follower *follower);

/* Takes in a new revision. */
void follower_follow_charter(struct follower *follower, const struct charter *charter);

void follower_advance(struct follower *follower);
void follower_send_layout(const struct follower *follower);

/* Whether commits should not be left to wait for it. */
bool follower_is_failing(const struct follower *follower);

/* One process's roles, and the frames between them, which pass by pointer. Like the roles it does
 * no I/O, so seulad, the tests and the fuzzers all host the same thing. */
#pragma once

#include "broker/broker.h"
#include "sequencer/sequencer.h"

struct switchboard_config {
    struct outlet outlet; /* To other processes. */
    uint64_t seed;
    struct broker_settings settings;
    struct disk disk;
    void (*notify)(void *host, const char *text);
    struct sequencer_settings delivery;
};

struct switchboard;

struct switchboard *switchboard_new(const struct switchboard_config *config);
void switchboard_free(struct switchboard *board);

struct broker *switchboard_broker(const struct switchboard *board);

/* Takes an encoded frame from another process. One that cannot be decoded ends that peer's links.
 */
MUST_USE enum status switchboard_receive(struct switchboard *board, uint64_t peer,
                                         struct slice encoded, struct error *error);

/* Ends the links of one other process, or of all of them. */
void switchboard_end_peer(struct switchboard *board, uint64_t peer, const struct error *reason);
void switchboard_end_remote(struct switchboard *board, const struct error *reason);

/* Gives each role a turn. Returns when to call it again even if nothing comes. */
uint64_t switchboard_step(struct switchboard *board, struct moment now);

/* Whether everything that was accepted has been passed on. */
bool switchboard_is_idle(const struct switchboard *board);

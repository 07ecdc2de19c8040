/* One process's roles, and the frames between them, which pass by pointer. Like the roles it does
 * no I/O, so seulad, the tests and the fuzzers all host the same thing. */
#pragma once

#include "broker/broker.h"
#include "controller/controller.h"
#include "sequencer/sequencer.h"

struct switchboard_config {
    /* Its outlet is to other processes. The switchboard sets `end_peer`. */
    struct cluster_config cluster;
    struct disk disk;
    struct broker_settings settings;
    struct sequencer_settings delivery;
    struct controller_settings scaling;
    uint64_t events_per_s_max;     /* For its matcher, and for its sequencer. 0 is no cap. */
    uint64_t (*read_cpu_ns)(void); /* This thread's. May be NULL. */
    uint64_t (*read_process_cpu_ns)(void); /* That of all threads. May be NULL. */
    uint64_t (*read_resident_bytes)(void); /* May be NULL. */
};

struct switchboard;

struct switchboard *switchboard_new(const struct switchboard_config *config);
void switchboard_free(struct switchboard *board);

struct broker *switchboard_broker(const struct switchboard *board);

const struct site *switchboard_site(const struct switchboard *board);

/* For the host to tell what etcd holds. */
struct store_listener switchboard_listener(struct switchboard *board);

/* For the host's answers to the `scaling` settings' driver, and to their `keep`. */
struct driver_listener switchboard_driver_listener(struct switchboard *board);
void switchboard_kept(struct switchboard *board, bool is_stored);

/* Whether it has a parent, which has not answered for a few node timeouts. */
bool switchboard_is_orphan(const struct switchboard *board);

/* The node's HTTP is one of its clients, which is not to count against max-connections. */
void switchboard_admit_frontend(struct switchboard *board);

/* NULL if it is ready for new clients, or else a constant that says why not. */
const char *switchboard_obstacle(const struct switchboard *board);

/* Takes a frame from another thread. It is borrowed, and its bulk can be shared. */
void switchboard_take(struct switchboard *board, uint64_t peer, const struct frame *frame);

/* Takes an encoded frame from another process. One that cannot be decoded ends that peer's links.
 */
MUST_USE enum status switchboard_receive(struct switchboard *board, uint64_t peer,
                                         struct slice encoded, struct error *error);

/* Whether that process has shown itself to be a node of this cluster. */
bool switchboard_is_node(const struct switchboard *board, uint64_t peer);

/* Ends the links of one other process, or of all of them. */
void switchboard_end_peer(struct switchboard *board, uint64_t peer, const struct error *reason);
void switchboard_end_remote(struct switchboard *board, const struct error *reason);

/* Gives each role a turn. Returns when to call it again even if nothing comes. */
uint64_t switchboard_step(struct switchboard *board, struct moment now);

/* Begins to stop: its work moves to other nodes if there are any, and it then takes no more. */
void switchboard_leave(struct switchboard *board);

/* Whether that is done, and everything that was accepted has been passed on. */
bool switchboard_has_left(const struct switchboard *board);

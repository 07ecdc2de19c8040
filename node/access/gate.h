/* Who is behind each connection to the port, and what they may do. It follows the access file. */
#pragma once

#include <ev.h>

#include "node/access/rules.h"

struct gate_config {
    struct ev_loop *loop;
    const char *node_key;    /* The public one. */
    const char *access_path; /* Empty for none, which admits only the node key. */

    /* ZeroMQ does not tell which peer has hung up, so one is forgotten, and its links ended, when
     * it has been silent for between one and two of these. */
    double forget_s;

    void (*end_peer)(void *owner, uint64_t peer, const struct error *reason);
    void *owner;
    void (*say)(const char *format, ...);
    void (*warn)(const char *format, ...);
};

struct gate;

/* The texts must outlast it. STATUS_INVALID if the file is at fault. */
MUST_USE enum status gate_new(const struct gate_config *config, struct gate **gate,
                              struct error *error);
void gate_free(struct gate *gate);

const struct rules *gate_rules(const struct gate *gate);

/* `follow` is called each time that the access file has been read again. */
void gate_add_follower(struct gate *gate, void (*follow)(void *owner, const struct rules *rules),
                       void *owner);

/* For a handshake. */
bool gate_admits(void *self, const char *key, const char *address);

/* For each frame, before anything else looks at it, with the key that its connection has proved. If
 * false, the frame must be dropped. */
bool gate_passes(struct gate *gate, uint64_t peer, const char *key);

bool gate_permits(const struct gate *gate, uint64_t peer, enum right right, struct bytes stream);

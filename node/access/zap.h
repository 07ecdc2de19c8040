/* Answers ZeroMQ's question at each CURVE handshake in a context (ZAP, RFC 27), on a libev loop.
 * Each message of a peer that is admitted then has its public key, in Z85, as its "User-Id". */
#pragma once

#include <ev.h>
#include <stdbool.h>

struct zap {
    struct ev_loop *loop;
    bool (*admits)(void *owner, const char *key, const char *address);
    void *owner;

    void *socket;
    ev_io readable;
};

/* The first three fields must be set. Until it is open, ZeroMQ admits every key. */
void zap_open(struct zap *zap, void *context);
void zap_close(struct zap *zap);

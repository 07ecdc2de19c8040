/* One ZeroMQ connection to a server, and the monitor that sees it break. It keeps trying until it
 * has connected, and is never made again. It never blocks: what it queues is bounded by the links'
 * credit. Any thread may use it, one at a time. */
#pragma once

#include <poll.h>

#include "proto/link/address.h"
#include "proto/link/frame.h"

enum {
    KEY_TEXT_BYTES = 41,
    DEALER_PART_BYTES = 256 * 1024
};

/* Each is 40 characters of Z85. */
struct curve_keys {
    char server[KEY_TEXT_BYTES];
    char own_public[KEY_TEXT_BYTES];
    char own_secret[KEY_TEXT_BYTES];
};

struct dealer_config {
    void *context;
    uint64_t peer;                 /* No other dealer of the context has ever had it. */
    const struct curve_keys *keys; /* NULL for none. Only dealer_open reads them. */
    bool has_proven_keys;          /* So a server that only hangs up is not taken to refuse them. */
    bool sends_parts;              /* Of DEALER_PART_BYTES. What it receives must come whole. */

    /* Only dealer_receive calls these. They may close the dealer, but not free it. `lose` comes
     * once, when it is closed already, and has STATUS_DENIED if keys are to blame. */
    void (*receive)(void *owner, uint64_t peer, struct slice encoded);
    void (*lose)(void *owner, uint64_t peer, const struct error *reason);
    void *owner;
};

struct dealer {
    struct dealer_config config;
    struct address_text address;
    void *socket; /* NULL once closed. */
    void *monitor;
    bool has_shaken_hands;
    unsigned rebuffs;     /* Handshakes in a row that the server has hung up on. */
    struct error failure; /* Yet to be reported. */
};

/* `address` is HOST:PORT. A failure is reported like any break. */
void dealer_open(struct dealer *dealer, const struct dealer_config *config, const char *address);

/* Nothing more is reported. Frames that have not left are given `linger_ms`, when the context ends,
 * if it has connected. It may be called again. */
void dealer_close(struct dealer *dealer, int linger_ms);

/* Fills in two descriptors, which are -1 if it is closed. They are edge-triggered: receive until it
 * returns false, then wait. */
void dealer_describe(const struct dealer *dealer, struct pollfd *descriptors);

void dealer_send(struct dealer *dealer, const struct frame *frame);

/* Whether a receive is due although the descriptors may not say so, as can be after a send. */
bool dealer_has_input(const struct dealer *dealer);

/* Hands over a bounded number of frames, or reports the break. True if there may be more. It is due
 * after dealer_open too. */
bool dealer_receive(struct dealer *dealer);

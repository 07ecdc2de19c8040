/* The nodes that a client knows of, by address, and its connections to them.
 *
 *     known --dial, Hello--> dialled --Welcome--> lively <--> silent
 *       ^------------- lost, or unused for a while --------------'
 *
 * The greeting stays open, so it ends only if the node is lost, and in a cluster its pings show
 * that the node is there. To find a broker, all that are known are dialled at once. */
#pragma once

#include "client/core/pacing.h"
#include "client/core/session.h"
#include "proto/base/map.h"
#include "proto/link/address.h"

struct contact {
    struct session *session;
    struct address_text address;
    struct address_text name; /* What it calls itself. */
    bool is_seed;
    bool is_listed; /* Among the brokers of the latest Welcome. */
    size_t users;

    uint64_t peer; /* 0 unless it is dialled. */
    struct link *greeting;
    bool is_welcomed;
    bool is_silent;
    struct map streams; /* Those that it has answered for, by hash. */
    enum status loss;   /* What ended the last greeting, unless it has been welcomed since. */

    uint64_t silent_ms;
    uint64_t unused_ms;
    uint64_t dial_ms;
    uint64_t backoff_ms;
};

static inline bool contact_is_lively(const struct contact *contact)
{
    return contact->is_welcomed && !contact->is_silent;
}

bool contact_is_at(const struct contact *contact, struct bytes address);

/* That it leads a stream. */
void contact_remember(struct contact *contact, uint64_t stream_hash);

/* The contact for an address, dialled. NULL, with `error` set, if there can be none. */
struct contact *contacts_reach(struct session *session, struct bytes address, struct error *error);

/* A lively one: the stream's leader if that is remembered, or else any broker. NULL if none is. */
struct contact *contacts_pick(struct session *session, uint64_t stream_hash);

void contacts_hear(struct session *session, uint64_t peer, uint64_t now_ms);

/* Hangs up on those that are lost, and notes those that are silent. */
void contacts_review(struct session *session, struct turn *turn);

/* Dials the brokers if one is sought, and lets go of those that are unused. */
void contacts_tend(struct session *session, struct turn *turn);

void contacts_release(struct session *session);

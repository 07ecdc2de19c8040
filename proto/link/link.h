/* A link is one conversation between two cores: in order, complete, and bounded in memory.
 *
 * The transport may lose or reorder frames at a reconnect, so they are numbered, and a gap ends the
 * link. So does a long silence, which pings prevent. Data needs credit, which the receiver returns
 * as it finishes with each message:
 *
 *     |---- released ----|---- held ----|---- may come ----|
 *                        |<------------ window ----------->|
 *
 * A sender with any credit left may send one message of any size. A link has no queue: a core asks
 * link_has_credit, and is called back when there is more. Many links can share one socket, and a
 * stalled one delays no other. */
#pragma once

#include "proto/link/frame.h"
#include "proto/wire/wire.h"

struct link;

/* Borrowed for the length of the callback. The bulk can be kept with slice_keep. */
struct message {
    Wire__Message *envelope;
    struct slice bulk;
    size_t cost; /* The credit that it holds until link_release. 0 unless it is data. */
};

/* A callback may send on, or close, any link. */
struct link_handler {
    /* A failure ends the link: the other side is told, and then `ended` is called. */
    enum status (*receive)(void *owner, const struct message *message, struct error *error);
    /* Credit has come after there was none. May be NULL. */
    void (*resume)(void *owner);
    /* The link is gone, other than by link_close. */
    void (*ended)(void *owner, const struct error *reason);
};

/* Says who handles a link that was opened or accepted, and how much data it may be sent. */
void link_adopt(struct link *link, const struct link_handler *handler, void *owner,
                size_t window_bytes);

/* `reason`, which may be NULL, goes to the other side. Accepts a NULL link. */
void link_close(struct link *link, const struct error *reason);

/* For a refusal that leaves the link open. link_close counts its own. */
void link_count_refusal(struct link *link, enum status status);

void link_send(struct link *link, const Wire__Message *envelope);

/* For an answer whose size its request has bounded. */
void link_send_bulk(struct link *link, const Wire__Message *envelope, struct slice bulk);

/* Answers a Request with JSON, and closes the link. */
void link_answer(struct link *link, const char *json);

bool link_has_credit(const struct link *link);
size_t link_credit_bytes(const struct link *link);

/* Only while there is credit. */
void link_send_data(struct link *link, const Wire__Message *envelope, struct slice bulk);

void link_release(struct link *link, size_t cost);
void link_set_window(struct link *link, size_t window_bytes);

void link_ping(struct link *link);
uint64_t link_peer(const struct link *link);

/* The role at the other end, if it is a node of this cluster. Anyone else is ROLE_CLIENT, whatever
 * it claims. */
enum role link_trusted_role(const struct link *link);

/* For a `receive` that has no use for the message. Gives STATUS_PROTOCOL. */
enum status link_refuse(const struct message *message, struct error *error);

/* The `receive` of a link on which nothing is to come. */
enum status link_receive_nothing(void *owner, const struct message *message, struct error *error);

/* A peer's protocol, and the system under test that any of them makes. */
#pragma once

#include "bench/peers/client.h"

/* A message on a topic is the event's attributes, if subscribers need them, and then its payload.
 */
struct message {
    const char *topic;
    struct bytes attributes;
    const struct event *event;
};

/* The functions that open a client connect it too. It is released whatever the result. */
struct protocol {
    enum status (*open_publisher)(struct client *client, struct error *error);
    /* Returns once the subscription is live. */
    enum status (*open_subscriber)(struct client *client, const struct subscription *subscription,
                                   struct error *error);

    /* Appends what publishes it, and returns where in `out` the payload goes. */
    size_t (*encode)(const struct channel *channel, const struct message *message,
                     struct buffer *out);
    /* Gives the message at `encoded` the next number. May be NULL. */
    void (*number)(struct client *client, uint8_t *encoded);
    /* Adds what goes around each write of messages, which are all of `out`. May be NULL. */
    void (*wrap)(struct client *client);
    /* Without streams: waits until the server has handled all that was sent. */
    enum status (*settle)(struct client *client, struct error *error);

    /* With streams, whose events are acknowledged. The client is a publisher's. */
    enum status (*make_stream)(struct client *client, struct error *error);
    enum status (*remove_stream)(struct client *client, struct error *error);

    bool has_selectors; /* The server takes filters as they are. */
};

/* Gives `take` the client and each topic that the subscription needs. */
void protocol_each_topic(struct client *client, const struct subscription *subscription,
                         topic_taker *take);

/* These are for a contender that has a protocol. */
MUST_USE enum status protocol_run(struct site *site, const struct plan *plan,
                                  const struct oracle *oracle, struct result *result,
                                  struct error *error);
MUST_USE enum status protocol_add_stream(struct site *site, struct error *error);

/* For a contender with clients of its own, whose protocol only encodes events and keeps streams:
 * a system's `open`, `close` and `usage`, and what the session holds. The settings are a site. */
MUST_USE enum status protocol_open(void *settings, const struct plan *plan, void **opened,
                                   struct error *error);
void protocol_close(void *opened);
MUST_USE enum status protocol_usage(void *opened, struct usage *usage, struct error *error);
struct channel *protocol_channel(void *opened);

/* Appends the workload's event as it was encoded, with this payload. Returns where it begins. */
uint8_t *protocol_append(const void *opened, size_t event, struct bytes payload,
                         struct buffer *out);

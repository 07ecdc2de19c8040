/* One connection to a peer, in whichever protocol.
 *
 * The peers' own C libraries cost a system call, an allocation or a change of thread for each
 * message, and on a small machine the server pays for that too. So these clients write messages
 * that were encoded beforehand, many at a time, and read them in place. */
#pragma once

#include "bench/peers/bands.h"
#include "bench/peers/site.h"

struct client;

/* Handles the first message of `input`. If that has not all come, it fails the cursor and does
 * nothing else. */
typedef enum status client_reader(struct client *client, struct cursor *input, struct error *error);

/* What the clients of one run have in common. */
struct channel {
    struct name name; /* Of the stream, or of the topic if there is only one. */
    uint16_t port;
    const struct site *site;
    size_t payload_bytes;
    uint64_t window;
    bool has_bands;     /* Filters are turned into topics. */
    struct names names; /* Of the events' attributes. */
};

/* Set `channel` and zero the rest. */
struct client {
    struct channel *channel;
    client_reader *read; /* NULL until it is connected. */
    int socket;
    int timeout_ms; /* That the socket has. */
    struct buffer out;
    struct buffer in;

    bool is_answered;
    struct buffer answer;
    uint64_t acknowledged;
    uint64_t pending; /* The protocol's own count. */

    struct receiver *receiver;
    struct bands *bands; /* Or NULL, if the server sends only what is wanted. */
};

enum {
    CLIENT_PATIENCE_MS = 60000
};

MUST_USE enum status client_connect(struct client *client, uint16_t port, client_reader *read,
                                    struct error *error);
void client_release(struct client *client);

/* Writes all of `out`. */
MUST_USE enum status client_send(struct client *client, struct error *error);

/* Handles whatever comes within the timeout, which may be 0, and sends what that has led to. */
MUST_USE enum status client_hear(struct client *client, int timeout_ms, struct error *error);

/* Sends, and waits until the reader has called client_answer. */
MUST_USE enum status client_ask(struct client *client, int patience_ms, struct error *error);
void client_answer(struct client *client, struct bytes answer);

/* For a message that came on a topic. */
void client_deliver(struct client *client, struct bytes body);

/* What comes before the next `end`, which is taken too. */
struct bytes cursor_until(struct cursor *cursor, char end);

/* The same of a line that ends with CR LF. */
struct bytes cursor_line(struct cursor *cursor);

/* The number that `text` ends with, or 0. */
uint64_t last_number(struct bytes text);

/* Appends zeros in the place of a payload, and returns where they begin. */
size_t reserve_payload(struct buffer *out, const struct channel *channel);

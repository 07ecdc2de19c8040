/* libseula: publish events to a Seula server, and subscribe to them with SQL filters.
 *
 * - A call that can fail returns a status. Its last argument, which may be NULL, takes the message.
 * - Arguments are borrowed for the length of the call. Every _free and _close accepts NULL.
 * - Calls on a client, a publisher or a subscriber are thread-safe, but none may overlap or follow
 *   its _close. An event, an error or a set of options belongs to one thread at a time.
 * - A timeout is in milliseconds. 0 does not wait, and SEULA_FOREVER waits as long as it takes.
 * - The library has no global state, prints nothing, handles no signals, and runs none of your code
 *   on its I/O thread.
 */
#ifndef SEULA_H
#define SEULA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define SEULA_API __attribute__((visibility("default")))
#else
#define SEULA_API
#endif

#define SEULA_FOREVER (-1)

typedef struct seula_client seula_client;
typedef struct seula_error seula_error;
typedef struct seula_event seula_event;
typedef struct seula_options seula_options;
typedef struct seula_publisher seula_publisher;
typedef struct seula_subscriber seula_subscriber;

/* Statuses and errors */

typedef enum seula_status {
    SEULA_OK = 0,
    SEULA_INVALID = 1,     /* A bad argument, option, filter or event. Nothing changed. */
    SEULA_LIMIT = 2,       /* Past a limit, which the message names. Nothing changed. */
    SEULA_TIMEOUT = 3,     /* The time passed. The call may be repeated. */
    SEULA_END = 4,         /* A subscriber with until=end has had all of its events. */
    SEULA_NOT_FOUND = 5,   /* No such stream, subscriber or attribute, or it was deleted. */
    SEULA_CONFLICT = 6,    /* The stream's or the subscriber's present state does not allow it. */
    SEULA_UNAVAILABLE = 7, /* No server answers, or a lost one did not come back in time. */
    SEULA_UNCONFIRMED = 8, /* Some events may or may not be stored, and nobody can now say. */
    SEULA_GAP = 9,         /* Events left the stream before this subscriber read them. */
    SEULA_FULL = 10,       /* The server's disk is full. Unacknowledged events were not stored. */
    SEULA_DAMAGED = 11,    /* The stream has stopped, because its log cannot be trusted. */
    SEULA_PROTOCOL = 12,   /* The other side is not a Seula that this library can talk to. */
    SEULA_SYSTEM = 13,     /* The operating system refused something. */
    SEULA_NO_MEMORY = 14,
    SEULA_RESET = 15,      /* The stream has lost its past, so old positions mean nothing. */
    SEULA_EXPIRED = 16,    /* The subscriber was silent for too long, and the server let it go. */
    SEULA_SUPERSEDED = 17, /* Another process has taken this named subscriber. */
    SEULA_DENIED = 18      /* A key is missing, wrong or revoked, or lacks the right. */
} seula_status;

/* Such as "0.1.0". */
SEULA_API const char *seula_version(void);

/* Such as "not-found". */
SEULA_API const char *seula_status_name(seula_status status);

SEULA_API seula_status seula_error_new(seula_error **error);
SEULA_API void seula_error_free(seula_error *error);

/* The message of the last call that failed with this error. It may have several lines. */
SEULA_API const char *seula_error_message(const seula_error *error);

/* Options. A call reads those that concern it, and NULL stands for the defaults.
 *
 * For seula_connect:
 *   connect-timeout    How long to wait for a server at first: 5s
 *   reconnect-timeout  How long to wait for a lost one, or for a stream's leader: 60s, or forever
 *   client-key         The file of our secret key, from `seula keygen`. It is read when it is set
 *   server-key         The nodes' public key: a file, or its 40 characters
 * For seula_publisher_open:
 *   id                 An attribute. An event is dropped if a recent one had the same value there
 * For seula_subscriber_open:
 *   from               now (default), start, a position, a bookmark, a time such as
 *                      2024-05-01T12:00:00Z, or how long ago, such as 15m
 *   until              never (default), or end: the stream's end at opening
 *   name               Makes it durable: the server keeps its filters and its cursor
 *   if-exists          swap (default) or keep: what becomes of a named subscriber's stored filters
 *   group              true shares a named subscriber's events among the processes that open it
 *   key                An attribute. A group handles events with the same value there in order
 *   lockstep           The name of a set whose members handle conflicting events in step
 * For seula_request:
 *   request-timeout    How long to wait for the answer: forever
 *   storage            disk or memory
 *   sync               always or 1s
 *   retain             An age such as 7d, a size such as 10GiB, both with a comma, or forever
 *   replicas           How many brokers of a cluster keep a copy
 *   matchers           How many matchers the cluster has, or the stream is spread over; or auto
 *   sequencers         The same, of sequencers
 *   tuning             NAME=VALUE pairs of scaling's settings, with spaces between them
 *   since              stream-info lists only attributes seen from this position on, and
 *                      scaling-timeline begins at this Unix time in milliseconds
 *   name               The subscriber that is meant, or for subscriber-lag a part of its name
 */

SEULA_API seula_status seula_options_new(seula_options **options);
SEULA_API void seula_options_free(seula_options *options);
SEULA_API seula_status seula_options_set(seula_options *options, const char *name,
                                         const char *value, seula_error *error);

/* Clients */

/* `servers` is "HOST:PORT", or several with commas between, of which the first to answer is used.
 * NULL is "127.0.0.1:7311". If that server is lost, the client reconnects, and its publishers and
 * subscribers go on with nothing lost or repeated. In a cluster any one node will do: the client
 * learns of the others, and follows its streams among them. */
SEULA_API seula_status seula_connect(const char *servers, const seula_options *options,
                                     seula_client **client, seula_error *error);

/* Also closes the client's publishers and subscribers that are still open. */
SEULA_API void seula_close(seula_client *client);

/* Administration. `*json` takes the answer, to be freed with free(); `json` may be NULL. That of
 * "metrics" is in Prometheus's text format. A request whose connection breaks is not tried again,
 * except in a cluster if it only reads. docs/library.md describes each `command`:
 *
 * - With a NULL `name`: "status", "stream-list", "metrics", "scaling", "scaling-history",
 *   "scaling-timeline", "scaling-reset", or "scaling-set" with one of the options matchers,
 *   sequencers and tuning.
 * - With a stream's name: "stream-create", "stream-set", "stream-info", "stream-delete",
 *   "subscriber-list", "subscriber-lag", "subscriber-info" or "subscriber-delete".
 * - With a node's id or address: "node-drain". */
SEULA_API seula_status seula_request(seula_client *client, const char *command, const char *name,
                                     const seula_options *options, char **json, seula_error *error);

/* Events. One can be filled again and again, and belongs to no client. */

SEULA_API seula_status seula_event_new(seula_event **event);
SEULA_API void seula_event_free(seula_event *event);
SEULA_API void seula_event_clear(seula_event *event);

/* Each replaces any attribute of that name. Names and strings are UTF-8. */
SEULA_API seula_status seula_event_set_int(seula_event *event, const char *name, int64_t value,
                                           seula_error *error);
SEULA_API seula_status seula_event_set_double(seula_event *event, const char *name, double value,
                                              seula_error *error);
SEULA_API seula_status seula_event_set_bool(seula_event *event, const char *name, bool value,
                                            seula_error *error);
SEULA_API seula_status seula_event_set_string(seula_event *event, const char *name,
                                              const char *value, size_t size, seula_error *error);

/* Bytes that travel with the event, and that filters do not see. */
SEULA_API seula_status seula_event_set_payload(seula_event *event, const void *payload, size_t size,
                                               seula_error *error);

/* `path` is a name, or a path such as "geometry.coordinates[1]". SEULA_NOT_FOUND if the value is
 * missing or null, and SEULA_INVALID if it has another type. An integer can be had as a double.
 * Pointers from an event are valid until it next changes; a string is not NUL-terminated. */
SEULA_API seula_status seula_event_get_int(const seula_event *event, const char *path,
                                           int64_t *value, seula_error *error);
SEULA_API seula_status seula_event_get_double(const seula_event *event, const char *path,
                                              double *value, seula_error *error);
SEULA_API seula_status seula_event_get_bool(const seula_event *event, const char *path, bool *value,
                                            seula_error *error);
SEULA_API seula_status seula_event_get_string(const seula_event *event, const char *path,
                                              const char **value, size_t *size, seula_error *error);
SEULA_API const void *seula_event_payload(const seula_event *event, size_t *size);

/* Replaces the event with one JSON object, which may be nested. After a failure it is empty. */
SEULA_API seula_status seula_event_from_json(seula_event *event, const char *json, size_t size,
                                             seula_error *error);

/* The attributes as one line of JSON, NUL-terminated. `size` may be NULL. */
SEULA_API seula_status seula_event_to_json(seula_event *event, const char **json, size_t *size,
                                           seula_error *error);

/* The event in its wire form, a table of names and a body, which docs/protocol.md describes. This
 * is the fast way in and out for programs that have their own readers or writers. */
SEULA_API seula_status seula_event_from_wire(seula_event *event, const void *names,
                                             size_t names_size, const void *body, size_t body_size,
                                             seula_error *error);
SEULA_API seula_status seula_event_to_wire(const seula_event *event, const void **names,
                                           size_t *names_size, const void **body, size_t *body_size,
                                           seula_error *error);

/* Of an event from seula_next: its place in the stream, and the ids of the subscriber's filters
 * that it matched, in rising order. */
SEULA_API uint64_t seula_event_position(const seula_event *event);
SEULA_API const uint64_t *seula_event_matched(const seula_event *event, size_t *count);

/* Publishing. A publisher's events enter the stream in the order of its calls. */

/* Makes the stream if there is none. */
SEULA_API seula_status seula_publisher_open(seula_client *client, const char *stream,
                                            const seula_options *options,
                                            seula_publisher **publisher, seula_error *error);

/* Events that have not been flushed may be lost. */
SEULA_API void seula_publisher_close(seula_publisher *publisher);

/* Queues a copy of the event, waiting for room if the server is behind or away. SEULA_TIMEOUT,
 * SEULA_LIMIT and SEULA_INVALID leave the event out and the publisher usable. Any failure that
 * comes from the server is final for this publisher: every later seula_publish returns it. */
SEULA_API seula_status seula_publish(seula_publisher *publisher, const seula_event *event,
                                     int timeout_ms, seula_error *error);

/* Waits until every event queued before this call is acknowledged, or can no longer be. */
SEULA_API seula_status seula_flush(seula_publisher *publisher, int timeout_ms, seula_error *error);

/* How many events are acknowledged. They are always the first ones published. */
SEULA_API uint64_t seula_publisher_acknowledged(seula_publisher *publisher);

/* How many of those the option `id` has dropped, as published before. */
SEULA_API uint64_t seula_publisher_repeats(seula_publisher *publisher);

/* Subscribing. A subscriber gets each event that matches any of its filters once, in the stream's
 * order. Its filters have the ids 0, 1, 2... in the order that they were added. After a swap the
 * ids go on from the next multiple of 2^32, so their low 32 bits count from 0 again. A change is
 * atomic, and holds for every event published after the call returns. If a filter is refused, the
 * message names its place in `filters`, and nothing changes. */

/* Makes the stream if there is none. These first filters, which may be none, hold from `from`.
 *
 * A named subscriber that exists goes on from its cursor, or from `from` if that is a position or a
 * bookmark and it is not a group. Its filters are swapped for these, unless these are the same or
 * none; a group that has members refuses that with SEULA_CONFLICT. */
SEULA_API seula_status seula_subscriber_open(seula_client *client, const char *stream,
                                             const char *const *filters, size_t count,
                                             const seula_options *options,
                                             seula_subscriber **subscriber, seula_error *error);

/* A named subscriber first waits up to 2 s for seula_commit. */
SEULA_API void seula_subscriber_close(seula_subscriber *subscriber);

/* The id of the first filter that it was opened with, or that it last swapped in. */
SEULA_API uint64_t seula_subscriber_first_id(seula_subscriber *subscriber);

/* Adds filters. `first_id`, which may be NULL, takes the id of the first. */
SEULA_API seula_status seula_subscribe(seula_subscriber *subscriber, const char *const *filters,
                                       size_t count, uint64_t *first_id, seula_error *error);

/* Removes filters. Events that were published before the call still come with their ids. */
SEULA_API seula_status seula_unsubscribe(seula_subscriber *subscriber, const uint64_t *ids,
                                         size_t count, seula_error *error);

/* Removes all of the filters and adds these, at one position. */
SEULA_API seula_status seula_swap(seula_subscriber *subscriber, const char *const *filters,
                                  size_t count, uint64_t *first_id, seula_error *error);

/* Fills `event` with the next one. After SEULA_TIMEOUT or SEULA_GAP the subscriber goes on; after
 * any other failure it has ended. Events that had arrived before a failure come first. */
SEULA_API seula_status seula_next(seula_subscriber *subscriber, seula_event *event, int timeout_ms,
                                  seula_error *error);

/* Says that the event at `position` is handled, and all before it too, except in a group. A named
 * subscriber's cursor follows this, a group redelivers what lacks it, and a lockstep set waits for
 * it. It does not wait, and other subscribers need not call it. */
SEULA_API seula_status seula_ack(seula_subscriber *subscriber, uint64_t position,
                                 seula_error *error);

/* Waits until a named subscriber's cursor, as acknowledged so far, is stored. Without this it is
 * stored within about a second. */
SEULA_API seula_status seula_commit(seula_subscriber *subscriber, int timeout_ms,
                                    seula_error *error);

/* A descriptor to poll for reading. When it is readable, call seula_next with a timeout of 0 until
 * that gives SEULA_TIMEOUT. It belongs to the subscriber: do not read or close it. */
SEULA_API seula_status seula_subscriber_fd(seula_subscriber *subscriber, int *fd,
                                           seula_error *error);

/* Where to resume: seula_next has returned every matching event below this position, and no other.
 * It starts at `from`, and moves on even while nothing matches. In a group it is the group's
 * cursor.
 */
SEULA_API uint64_t seula_subscriber_position(seula_subscriber *subscriber);

#define SEULA_BOOKMARK_SIZE 40

/* Writes that position and the identity of the stream's log, as text for the option `from`. Unlike
 * a bare position, it gives SEULA_RESET if the stream has since begun afresh. */
SEULA_API void seula_subscriber_bookmark(seula_subscriber *subscriber,
                                         char text[SEULA_BOOKMARK_SIZE]);

#ifdef __cplusplus
}
#endif

#endif

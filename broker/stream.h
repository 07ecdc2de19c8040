/* The broker's streams, from their making to their end. */
#pragma once

#include "broker/state.h"

/* NULL if there is none. */
struct stream *stream_find(const struct broker *broker, struct bytes name);

/* The stream with this id if it is open, or NULL. */
struct stream *stream_find_open(const struct broker *broker, uint64_t id);

/* Adds an empty stream, whose door is shut. Its name is valid and new. */
struct stream *stream_new(struct broker *broker, struct bytes name, Wire__Storage storage);

/* The same, unless the name is bad or there are too many. `settings` may leave any unset. */
MUST_USE enum status stream_make(struct broker *broker, struct bytes name,
                                 const Wire__Settings *settings, struct stream **stream,
                                 struct error *error);

/* Finds a stream that can take clients, or makes it with `storage`, which may be unset. In a
 * cluster the router has found it already. */
MUST_USE enum status stream_open(struct broker *broker, struct bytes name, Wire__Storage storage,
                                 struct stream **stream, struct error *error);

/* Finds the stream that a client had before. STATUS_RESET if its log is not the same. */
MUST_USE enum status stream_rejoin(const struct broker *broker, struct bytes name,
                                   const Wire__Resume *resume, struct stream **stream,
                                   struct error *error);
enum status stream_refuse_reset(struct bytes name, struct error *error);

/* Fails unless it is serving. */
MUST_USE enum status stream_check(const struct stream *stream, struct error *error);

/* It has something to do at the next step. */
void stream_wake(struct stream *stream);

/* Whether a time of the steady clock has come. If not, and the stream is at work, it is woken then.
 */
bool stream_is_time(struct stream *stream, uint64_t due_ms);

/* The same, of the end of client-timeout for a client that lost its link at `since_ms`. */
bool stream_has_outwaited(struct stream *stream, uint64_t since_ms);

/* Appends a record that is stamped with the time. */
void stream_append(struct stream *stream, struct record *record);

/* The same, of one that takes one position, unless the door is shut. `body` may be NULL. */
void stream_append_control(struct stream *stream, enum record_kind kind, uint64_t owner,
                           const ProtobufCMessage *body);

/* Stops it for good, because its log cannot be trusted, and tells its clients. */
void stream_stop(struct stream *stream, const struct error *problem);

/* Tells its clients, and has its folder removed. */
void stream_delete(struct stream *stream);

/* Takes it out of the broker. Any clients are told to try again. */
void stream_free(struct stream *stream);

/* Tells the operator. */
void stream_notify(const struct stream *stream, enum severity severity, const char *text);

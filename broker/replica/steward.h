/* Makes this broker's copy of a stream do what the charter says, and asks for the charter to change
 * where the copy has cause: to be made, to elect it, or to take it out.
 *
 * A stream is made on disk first and then *adopted* by the cluster, which is also how the streams
 * of a one-machine folder come in. A copy that is in sync and has had no link from a leader for a
 * while elects itself. One that may have lost writes has a new id, and cannot. If every copy in
 * sync is like that, nothing better is to be had, and the longest leads. The others are
 * kept as heirs until enough have caught up with it. */
#pragma once

#include "broker/state.h"

void steward_advance(struct stream *stream);

/* Asks for the charter to be `wanted`, unless it has only just asked of this revision. */
void steward_propose(struct stream *stream, const struct charter *wanted);

/* Adds an empty copy of a stream that the cluster has. */
struct stream *steward_make_copy(struct broker *broker, const struct charter *charter);

/* Adds one if the charter has us in sync and we have no such stream. On disk, it is stopped. */
void steward_find_missing(struct broker *broker, const char *name);

/* Removes the copy, so that it can be made again. One that is in sync only stops, for now.
 */
void steward_discard(struct stream *stream, const char *cause);

/* Whether the broker can stop without holding the stream up, or nothing would be gained by waiting.
 */
bool steward_may_leave(const struct stream *stream);

/* Begins a new epoch in the charter. */
void steward_name_leader(struct charter *charter, const struct site *site);

/* The rules that are judged with hindsight. Each objects through history_object. */
#pragma once

#include "tests/history/model.h"

/* Orders the ledgers, and works out what the other rules need to know of events and subscribers. */
void history_survey(struct history *history);

/* Promises 1 and 2, and publishers' ids. */
void check_storage(struct history *history);

/* All that concerns one subscriber. It may reorder its actors. */
void check_subscriber(struct history *history, struct subscriber *subscriber);

/* Promises 3 and 4: exactly the matching events, from the right place on. */
void check_matching(struct history *history, const struct subscriber *subscriber);
void check_starts(struct history *history, const struct subscriber *subscriber);

/* Promise 5: a gap or a failure has a cause. */
void check_gaps(struct history *history, const struct subscriber *subscriber);
void check_statuses(struct history *history);

/* Promise 6. */
void check_delays(struct history *history);

void check_group(struct history *history, const struct subscriber *subscriber);
void check_dead_letters(struct history *history);
void check_lockstep(struct history *history);
void check_progress(struct history *history);

/* Whether a group may have given up on the event, or the stream may have lost it. */
bool group_may_pass(const struct fact *fact);

/* A member of a lockstep set cannot have been taken out for silence before this time. */
uint64_t lockstep_safe_until_ms(const struct history *history, const struct actor *member);

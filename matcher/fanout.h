/* Sends one lane's matches to the sequencers of a pass: to each, every event once, with the
 * subscribers that the ring puts there. */
#pragma once

#include "matcher/state.h"

struct fanout;

/* `changed` is called when credit comes, or when a link has ended, and then must free the fanout.
 * NULL if the pass is malformed. */
struct fanout *fanout_new(struct matcher *matcher, const Wire__Pass *pass,
                          void (*changed)(void *owner, bool is_broken), void *owner);
void fanout_free(struct fanout *fanout);

void fanout_steer(struct fanout *fanout, const Wire__Steer *steer);
void fanout_forget(struct fanout *fanout, uint64_t subscriber);

bool fanout_has_credit(const struct fanout *fanout);

/* `run` holds every match from the end of the last up to `end`. The times are a Part's. */
void fanout_send(struct fanout *fanout, struct bytes run, uint64_t end, uint64_t committed_ns,
                 uint64_t matching_ns);

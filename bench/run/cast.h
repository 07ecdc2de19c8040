/* The publishers and subscribers of one run, connected to the system. */
#pragma once

#include "bench/run/receiver.h"
#include "bench/run/sender.h"

struct cast {
    struct stage stage;
    void *session;
    size_t sender_count; /* Those to be closed. */
    size_t listener_count;
    struct listener *listeners;
};

/* Subscribers are being listened to when it returns. After a failure there is nothing to free. */
MUST_USE enum status cast_new(const struct system *system, void *settings, const struct plan *plan,
                              const struct oracle *oracle, struct cast **cast, struct error *error);

/* No sender may be running. It adds up the faults once nothing more can come. */
void cast_free(struct cast *cast, struct faults *faults);

/* The failure of any publisher or subscriber. */
MUST_USE enum status cast_check(const struct cast *cast, struct error *error);

/* Since the run began. */
struct tally {
    uint64_t published;
    uint64_t acknowledged;
    uint64_t delivered;
    struct faults faults;
    bool is_sending;
    bool is_resting; /* Some sender waits only for the clock. */
};

struct tally cast_tally(const struct cast *cast);

/* Whether each subscriber has had the last event that is for it. */
bool cast_is_drained(const struct cast *cast);

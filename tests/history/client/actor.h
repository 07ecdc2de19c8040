/* A real process that uses the public library alone, and notes what it does and sees in a history
 * that it shares with others. */
#pragma once

#include <inttypes.h>
#include <signal.h>

#include <seula.h>

struct actor {
    int history;
    const char *label;
    const char *stream;
    seula_client *client;
    seula_options *options;
    seula_event *event;
    seula_error *error;
};

/* Set by SIGTERM. */
extern volatile sig_atomic_t actor_must_leave;

uint64_t actor_now_ms(void);

/* Appends one line, with one write, so that the lines of several processes do not mix. */
__attribute__((format(printf, 2, 3))) void actor_note(const struct actor *actor, const char *format,
                                                      ...);

/* Tells whoever runs it how far it has got, on a line of stdout. */
void actor_report(uint64_t progress);

/* Exits, unless a call that nothing outside this process can fail has succeeded. */
void actor_insist(const struct actor *actor, seula_status status);

/* The JSON of its event. */
const char *actor_json(const struct actor *actor);

/* Each goes on until it must leave, and then gives SEULA_OK, or until a call fails. */
seula_status publisher_run(struct actor *actor, long events_per_s);
seula_status subscriber_run(struct actor *actor, char **words);

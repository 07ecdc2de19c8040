/* Reads and acknowledges, and reports its position. The library does not say where a gap begins, so
 * one ends it as any failure does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/history/client/actor.h"

enum {
    IDLE_MS = 20,
    WORK_US = 500,
    EVENTS_PER_COMMIT = 32
};

struct reader {
    struct actor *actor;
    seula_subscriber *subscriber;
    bool is_named;
    bool is_group;
    bool is_in_set;
    uint64_t position; /* As reported. */
    uint64_t handled;
    uint64_t next_commit_ms;
};

/* Changes `word`. */
static void set_option(struct reader *reader, char *word)
{
    struct actor *actor = reader->actor;
    const char *name = strsep(&word, "=");
    const char *value = word == NULL ? "true" : word;
    if (strcmp(name, "audit") == 0 || strcmp(name, "dead") == 0) {
        name = "until";
        value = "end";
    }
    actor_insist(actor, seula_options_set(actor->options, name, value, actor->error));
    reader->is_named |= strcmp(name, "name") == 0;
    reader->is_group |= strcmp(name, "group") == 0;
    reader->is_in_set |= strcmp(name, "lockstep") == 0;
}

static seula_status subscribe(struct reader *reader, char **words)
{
    struct actor *actor = reader->actor;
    char options[512] = "";
    for (; *words != NULL && strcmp(*words, "where") != 0; words++) {
        snprintf(options + strlen(options), sizeof options - strlen(options), " %s", *words);
        set_option(reader, *words);
    }
    const char *const *filters = (const char *const *)words + (*words != NULL);
    size_t count = 0;
    for (; filters[count] != NULL; count++) {
        actor_note(actor, "filter %s", filters[count]);
    }
    actor_note(actor, "open%s", options);
    return seula_subscriber_open(actor->client, actor->stream, filters, count, actor->options,
                                 &reader->subscriber, actor->error);
}

/* Only a bookmark, which is POSITION@INCARNATION, tells the incarnation. */
static void note_opened(struct reader *reader)
{
    char bookmark[SEULA_BOOKMARK_SIZE];
    char *rest;
    seula_subscriber_bookmark(reader->subscriber, bookmark);
    reader->position = strtoull(bookmark, &rest, 10);
    actor_note(reader->actor, "opened %llu %" PRIu64 " %" PRIu64, strtoull(rest + 1, NULL, 16),
               reader->position, seula_subscriber_first_id(reader->subscriber));
    actor_report(reader->position);
}

static void note_position(struct reader *reader)
{
    uint64_t position = seula_subscriber_position(reader->subscriber);
    if (position != reader->position) {
        reader->position = position;
        actor_note(reader->actor, "at %" PRIu64, position);
        actor_report(position);
    }
}

static void note_event(const struct actor *actor)
{
    char list[256] = "";
    size_t count;
    const uint64_t *ids = seula_event_matched(actor->event, &count);
    for (size_t i = 0; i < count; i++) {
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%" PRIu64, i > 0 ? "," : "",
                 ids[i]);
    }
    const char *json = actor_json(actor);
    const char *by;
    size_t by_size;
    int64_t index;
    actor_insist(actor, seula_event_get_string(actor->event, "by", &by, &by_size, actor->error));
    actor_insist(actor, seula_event_get_int(actor->event, "i", &index, actor->error));
    actor_note(actor, "got %" PRIu64 " %.*s %" PRId64 " %s %s", seula_event_position(actor->event),
               (int)by_size, by, index, list, json);
}

/* It reads for as long as the last commit took, or else a slow disk would leave it ever further
 * behind the publishers. */
static seula_status commit(struct reader *reader)
{
    uint64_t began_ms = actor_now_ms();
    if (began_ms < reader->next_commit_ms) {
        return SEULA_OK;
    }
    actor_note(reader->actor, "commit");
    seula_status status = seula_commit(reader->subscriber, SEULA_FOREVER, reader->actor->error);
    if (status == SEULA_OK) {
        actor_note(reader->actor, "committed");
    }
    reader->next_commit_ms = 2 * actor_now_ms() - began_ms;
    return status;
}

static seula_status handle(struct reader *reader)
{
    struct actor *actor = reader->actor;
    uint64_t position = seula_event_position(actor->event);
    note_event(actor);
    if (!reader->is_group) {
        actor_report(position); /* One that is behind is never idle. */
    }
    if (!reader->is_named && !reader->is_in_set) {
        return SEULA_OK;
    }
    /* Work of uneven length lets an event that was sent too soon be seen too soon. */
    usleep((useconds_t)(position % 4 * WORK_US));
    actor_note(actor, "ack %" PRIu64, position);
    seula_status status = seula_ack(reader->subscriber, position, actor->error);
    bool commits = reader->is_named && ++reader->handled % EVENTS_PER_COMMIT == 0;
    return status == SEULA_OK && commits ? commit(reader) : status;
}

seula_status subscriber_run(struct actor *actor, char **words)
{
    struct reader reader = {.actor = actor};
    seula_status status = subscribe(&reader, words);
    if (status == SEULA_OK) {
        note_opened(&reader);
    }
    while (status == SEULA_OK && !actor_must_leave) {
        status = seula_next(reader.subscriber, actor->event, IDLE_MS, actor->error);
        if (status != SEULA_OK || reader.is_group) {
            note_position(&reader);
        }
        if (status == SEULA_OK) {
            status = handle(&reader);
        } else if (status == SEULA_TIMEOUT) {
            status = SEULA_OK;
        }
    }
    return status;
}

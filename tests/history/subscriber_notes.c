#include <inttypes.h>

#include "tests/history/notes.h"
#include "tests/history/words.h"

static struct change *staged_change(struct actor *actor)
{
    if (actor->staged == NULL) {
        actor->staged = must_allocate(sizeof *actor->staged);
    }
    return actor->staged;
}

void note_filter(struct note *note)
{
    struct filter *filter;
    struct error error;
    if (filter_parse(bytes_from_text(note->rest), &LIMITS_DEFAULT, &filter, &error) != STATUS_OK) {
        NOTE_OBJECT(note, "format", "%s", error.message);
        return;
    }
    struct change *change = staged_change(note->actor);
    MUST(ARRAY_PUSH(&change->adds, filter));
}

void note_remove(struct note *note)
{
    struct change *change = staged_change(note->actor);
    uint64_t id = note_take_number(note);
    MUST(ARRAY_PUSH(&change->removes, id));
}

static void call_change(struct note *note, enum change_kind kind)
{
    struct change *change = staged_change(note->actor);
    change->kind = kind;
    change->actor = note->actor;
    change->call_line = note->history->now.line;
    change->return_line = NEVER;
    MUST(ARRAY_PUSH(&note->actor->changes, change));
    note->actor->staged = NULL;
}

static void return_change(struct note *note, bool is_made)
{
    struct change *change = note->actor->changes.items[note->actor->changes.count - 1];
    change->return_line = note->history->now.line;
    change->is_made = is_made;
    change->first_id = note_take_number(note);
}

static void read_origin(struct note *note, const char *value)
{
    if (strcmp(value, "start") == 0) {
        note->actor->origin = ORIGIN_START;
    } else if (strcmp(value, "now") != 0) {
        note->actor->origin = ORIGIN_POSITION;
        note->actor->asked_position = note_parse_number(note, value);
    }
}

static void read_option(struct note *note, const char *word)
{
    struct actor *actor = note->actor;
    const char *value;
    if ((value = words_option(word, "from")) != NULL) {
        read_origin(note, value);
    } else if ((value = words_option(word, "name")) != NULL) {
        actor->name = name_of_bytes(bytes_from_text(value));
    } else if ((value = words_option(word, "key")) != NULL) {
        actor->key = name_of_bytes(bytes_from_text(value));
    } else if ((value = words_option(word, "lockstep")) != NULL) {
        actor->set = name_of_bytes(bytes_from_text(value));
    } else if (strcmp(word, "group") == 0) {
        actor->is_group = true;
    } else if (strcmp(word, "keep") == 0) {
        actor->keeps_filters = true;
    } else if (strcmp(word, "prompt") == 0) {
        actor->is_prompt = true;
    } else if (strcmp(word, "audit") == 0) {
        actor->part = PART_AUDITOR;
        note->history->auditor = actor;
    } else if (strcmp(word, "dead") == 0) {
        actor->part = PART_CORONER;
    } else {
        NOTE_OBJECT(note, "format", "'%s' is not an option", word);
    }
}

void note_open(struct note *note)
{
    note->actor->part = PART_SUBSCRIBER;
    note->actor->began = note->history->now;
    while (*note->rest != '\0') {
        read_option(note, words_take(&note->rest));
    }
    call_change(note, CHANGE_OPEN);
}

static struct ledger *find_ledger(struct history *history, uint64_t incarnation)
{
    for (size_t i = 0; i < history->ledgers.count; i++) {
        if (history->ledgers.items[i]->incarnation == incarnation) {
            return history->ledgers.items[i];
        }
    }
    struct ledger *ledger = must_allocate(sizeof *ledger);
    ledger->incarnation = incarnation;
    MUST(ARRAY_PUSH(&history->ledgers, ledger));
    return ledger;
}

void note_opened(struct note *note)
{
    struct actor *actor = note->actor;
    actor->opened = note->history->now;
    actor->ledger = find_ledger(note->history, note_take_number(note));
    actor->start = actor->position = note_take_number(note);
    /* It may have gone past some events by the time that it could ask where it was. */
    if (actor->origin == ORIGIN_POSITION && !actor->is_group) {
        actor->start = MIN(actor->start, actor->asked_position);
    }
    return_change(note, true);
}

void note_change(struct note *note)
{
    call_change(note, CHANGE_EDIT);
}

void note_swap(struct note *note)
{
    call_change(note, CHANGE_SWAP);
}

void note_changed(struct note *note)
{
    return_change(note, note_take_status(note) == STATUS_OK);
}

static struct fact *take_fact(struct note *note)
{
    const struct actor *publisher = note_take_actor(note);
    uint64_t index = note_take_number(note);
    if (publisher == NULL || index >= publisher->facts.count) {
        NOTE_OBJECT(note, "matching", "nobody has published this event");
        return NULL;
    }
    return publisher->facts.items[index];
}

static void move_on(struct note *note, uint64_t first, uint64_t end)
{
    struct actor *actor = note->actor;
    if (actor->is_group) {
        return;
    }
    if (first < actor->position) {
        NOTE_OBJECT(note, "repeat", "%s had already reached position %" PRIu64, actor->label.text,
                    actor->position);
    }
    actor->position = end;
}

static void add_sighting(struct note *note, struct fact *fact, char *ids)
{
    struct sighting *sighting = must_allocate(sizeof *sighting);
    *sighting = (struct sighting){.fact = fact,
                                  .actor = note->actor,
                                  .index = note->actor->sightings.count,
                                  .got = note->history->now,
                                  .handled_line = NEVER};
    for (const char *word; (word = strsep(&ids, ",")) != NULL;) {
        uint64_t id = note_parse_number(note, word);
        MUST(ARRAY_PUSH(&sighting->ids, id));
    }
    MUST(ARRAY_PUSH(&note->actor->sightings, sighting));
}

void note_got(struct note *note)
{
    uint64_t position = note_take_number(note);
    struct fact *fact = take_fact(note);
    char *ids = words_take(&note->rest);
    if (fact == NULL) {
        return;
    }
    if (note->actor->part == PART_CORONER) {
        fact->is_dead = true;
        return;
    }
    if (!bytes_equal(buffer_bytes(&fact->json), bytes_from_text(note->rest))) {
        NOTE_OBJECT(note, "matching", "the event is not as it was published on line %" PRIu64,
                    fact->published.line);
    }
    fact = note_place_fact(note, fact, position);
    move_on(note, position, position + 1);
    add_sighting(note, fact, ids);
}

void note_gap(struct note *note)
{
    struct range gap = {.first = note_take_number(note), .told = note->history->now};
    gap.end = note_take_number(note);
    if (gap.end <= gap.first) {
        NOTE_OBJECT(note, "gap", "the gap is empty");
    }
    move_on(note, gap.first, gap.end);
    MUST(ARRAY_PUSH(&note->actor->gaps, gap));
}

void note_ack(struct note *note)
{
    struct actor *actor = note->actor;
    uint64_t position = note_take_number(note);
    for (size_t i = actor->handled_count; i < actor->sightings.count; i++) {
        struct sighting *sighting = actor->sightings.items[i];
        uint64_t at = sighting->fact->position;
        if (at > position && !actor->is_group) {
            break;
        }
        if (at == position || !actor->is_group) {
            sighting->handled_line = MIN(sighting->handled_line, note->history->now.line);
        }
        actor->handled_count += i == actor->handled_count && sighting->handled_line != NEVER;
    }
}

void note_at(struct note *note)
{
    struct actor *actor = note->actor;
    struct range cursor = {.end = note_take_number(note), .told = note->history->now};
    move_on(note, cursor.end, cursor.end);
    if (actor->is_group) {
        actor->position = MAX(actor->position, cursor.end);
        MUST(ARRAY_PUSH(&actor->cursors, cursor));
    }
}

void note_commit(struct note *note)
{
    struct actor *actor = note->actor;
    struct range commit = {.told = STAMP_NEVER};
    if (actor->handled_count > 0 && !actor->is_group) {
        commit.end = actor->sightings.items[actor->handled_count - 1]->fact->position + 1;
    }
    MUST(ARRAY_PUSH(&actor->commits, commit));
}

void note_committed(struct note *note)
{
    struct actor *actor = note->actor;
    if (actor->commits.count == 0) {
        NOTE_OBJECT(note, "format", "no commit was asked for");
        return;
    }
    actor->commits.items[actor->commits.count - 1].told = note->history->now;
}

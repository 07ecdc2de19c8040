/* Reads a history's lines into the model, and holds them to the rules that need no hindsight. */
#pragma once

#include "tests/history/model.h"

struct note {
    struct history *history;
    struct actor *actor; /* NULL for the server. */
    char *rest;
};

/* Changes `line`. */
void note_read(struct history *history, char *line);

uint64_t note_parse_number(struct note *note, const char *word);
uint64_t note_take_number(struct note *note);
enum status note_take_status(struct note *note);
struct actor *note_take_actor(struct note *note);

/* Takes it that the event is at this position. Returns the fact, or its ghost, that is there. */
struct fact *note_place_fact(struct note *note, struct fact *fact, uint64_t position);

/* Objects to the note being read. */
#define NOTE_OBJECT(note, rule, ...)                                                               \
    history_object((note)->history, (rule), (note)->history->now.line, __VA_ARGS__)

/* Each reads what follows a subscriber's verb. */
void note_filter(struct note *note);
void note_remove(struct note *note);
void note_open(struct note *note);
void note_opened(struct note *note);
void note_change(struct note *note);
void note_swap(struct note *note);
void note_changed(struct note *note);
void note_got(struct note *note);
void note_gap(struct note *note);
void note_ack(struct note *note);
void note_at(struct note *note);
void note_commit(struct note *note);
void note_committed(struct note *note);

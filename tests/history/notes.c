#include "tests/history/notes.h"

#include "proto/formats/json.h"
#include "tests/history/words.h"

uint64_t note_parse_number(struct note *note, const char *word)
{
    char *end;
    uint64_t number = strtoull(word, &end, 10);
    if (end == word || *end != '\0') {
        NOTE_OBJECT(note, "format", "'%s' is not a number", word);
    }
    return number;
}

uint64_t note_take_number(struct note *note)
{
    return note_parse_number(note, words_take(&note->rest));
}

enum status note_take_status(struct note *note)
{
    const char *word = words_take(&note->rest);
    for (enum status status = STATUS_OK; status < STATUS_COUNT; status++) {
        if (strcmp(word, status_name(status)) == 0) {
            return status;
        }
    }
    NOTE_OBJECT(note, "format", "'%s' is not a status", word);
    return STATUS_INVALID;
}

struct actor *note_take_actor(struct note *note)
{
    struct history *history = note->history;
    struct bytes label = bytes_from_text(words_take(&note->rest));
    if (bytes_equal(label, bytes_from_text("-"))) {
        return NULL;
    }
    uint32_t number = interner_add(&history->labels, label);
    MUST(number != INTERNER_NONE);
    if (number == history->actors.count) {
        struct actor *actor = must_allocate(sizeof *actor);
        actor->label = name_of_bytes(label);
        actor->began = actor->ended = actor->opened = STAMP_NEVER;
        MUST(ARRAY_PUSH(&history->actors, actor));
    }
    return history->actors.items[number];
}

static void note_term(struct note *note)
{
    struct terms *terms = &note->history->terms;
    const struct {
        const char *name;
        uint64_t *value;
    } table[] = {
        {"memory", &terms->is_memory},
        {"copies", &terms->has_copies},
        {"sync-ms", &terms->sync_ms},
        {"retain-ms", &terms->retain_ms},
        {"retain-bytes", &terms->retain_bytes},
        {"absence-ms", &terms->absence_ms},
        {"ack-timeout-ms", &terms->ack_timeout_ms},
        {"tries", &terms->tries_max},
        {"ids", &terms->ids_max},
        {"delay-ms", &terms->delay_ms},
        {"recovery-ms", &terms->recovery_ms},
        {"reconnect-ms", &terms->reconnect_ms},
    };
    const char *name = words_take(&note->rest);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) == 0) {
            *table[i].value = note_take_number(note);
            return;
        }
    }
    NOTE_OBJECT(note, "format", "'%s' is not a term", name);
}

static void note_fault(struct note *note)
{
    static const char *const kinds[] = {"crash", "power", "full", "link", "stall"};
    const char *word = words_take(&note->rest);
    for (unsigned bit = 0; bit < COUNT_OF(kinds); bit++) {
        if (strcmp(word, kinds[bit]) == 0) {
            struct fault fault = {1U << bit, note->actor, note->history->now,
                                  note_take_number(note)};
            MUST(ARRAY_PUSH(&note->history->faults, fault));
            return;
        }
    }
    NOTE_OBJECT(note, "format", "'%s' is not a fault", word);
}

static void note_finish(struct note *note)
{
    note->history->finished = note->history->now;
}

static void note_publisher(struct note *note)
{
    note->actor->part = PART_PUBLISHER;
    note->actor->began = note->history->now;
    note->actor->id_attribute = name_of_bytes(bytes_from_text(words_take(&note->rest)));
}

static void keep_event(struct fact *fact, const struct event *event)
{
    MUST(names_load(&fact->names, names_encoded(event->names), NULL) == STATUS_OK);
    buffer_append(&fact->encoded, event->encoded);
    json_write_event(&fact->json, event);
    MUST(!fact->encoded.failed && !fact->json.failed);
    struct bytes encoded = buffer_bytes(&fact->encoded);
    fact->event = event_take(&encoded, &fact->names);
}

static void note_publish(struct note *note)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct event event;
    struct error error;
    if (json_read_event(bytes_from_text(note->rest), &LIMITS_DEFAULT, builder, &error) !=
            STATUS_OK ||
        event_builder_finish(builder, &event, &error) != STATUS_OK) {
        NOTE_OBJECT(note, "format", "%s", error.message);
    } else {
        struct fact *fact = must_allocate(sizeof *fact);
        *fact = (struct fact){.publisher = note->actor,
                              .index = note->actor->facts.count,
                              .published = note->history->now,
                              .acknowledged = STAMP_NEVER,
                              .seen_line = NEVER};
        keep_event(fact, &event);
        MUST(ARRAY_PUSH(&note->actor->facts, fact));
    }
    event_builder_free(builder);
}

static void note_acknowledged(struct note *note)
{
    struct actor *actor = note->actor;
    uint64_t count = note_take_number(note);
    if (count < actor->acknowledged || count > actor->facts.count) {
        NOTE_OBJECT(note, "durability", "the count falls, or passes what was published");
        return;
    }
    while (actor->acknowledged < count) {
        actor->facts.items[actor->acknowledged++]->acknowledged = note->history->now;
    }
    actor->repeats = note_take_number(note);
}

static void note_killed(struct note *note)
{
    if (note->actor->ended.line == NEVER) {
        note->actor->ended = note->history->now;
    }
}

static void note_close(struct note *note)
{
    note->actor->is_closed = note->actor->ended.line == NEVER;
    note_killed(note);
}

static void note_failed(struct note *note)
{
    note->actor->failure = note_take_status(note);
    note_killed(note);
}

enum speaker {
    SPEAKER_ANY,
    SPEAKER_ACTOR,
    SPEAKER_NEW,
    SPEAKER_PUBLISHER,
    SPEAKER_OPENING,
    SPEAKER_OPENED,
};

static bool may_speak(const struct actor *actor, enum speaker speaker)
{
    if (actor == NULL || speaker <= SPEAKER_ACTOR) {
        return speaker == SPEAKER_ANY || actor != NULL;
    }
    if (actor->part <= PART_PUBLISHER) {
        return speaker == (actor->part == PART_NONE ? SPEAKER_NEW : SPEAKER_PUBLISHER);
    }
    return speaker == (actor->ledger == NULL ? SPEAKER_OPENING : SPEAKER_OPENED);
}

static const struct {
    const char *verb;
    enum speaker speaker;
    void (*read)(struct note *note);
} verbs[] = {
    {"got", SPEAKER_OPENED, note_got},
    {"ack", SPEAKER_OPENED, note_ack},
    {"publish", SPEAKER_PUBLISHER, note_publish},
    {"acknowledged", SPEAKER_PUBLISHER, note_acknowledged},
    {"at", SPEAKER_OPENED, note_at},
    {"gap", SPEAKER_OPENED, note_gap},
    {"filter", SPEAKER_ACTOR, note_filter},
    {"remove", SPEAKER_OPENED, note_remove},
    {"open", SPEAKER_NEW, note_open},
    {"opened", SPEAKER_OPENING, note_opened},
    {"change", SPEAKER_OPENED, note_change},
    {"swap", SPEAKER_OPENED, note_swap},
    {"changed", SPEAKER_OPENED, note_changed},
    {"commit", SPEAKER_OPENED, note_commit},
    {"committed", SPEAKER_OPENED, note_committed},
    {"publisher", SPEAKER_NEW, note_publisher},
    {"close", SPEAKER_ACTOR, note_close},
    {"killed", SPEAKER_ACTOR, note_killed},
    {"failed", SPEAKER_ACTOR, note_failed},
    {"term", SPEAKER_ANY, note_term},
    {"fault", SPEAKER_ANY, note_fault},
    {"finish", SPEAKER_ANY, note_finish},
};

void note_read(struct history *history, char *line)
{
    if (line[0] == '\0' || line[0] == '#') {
        return;
    }
    struct note note = {.history = history, .rest = line};
    /* Processes read the clock before they get their turn to write. */
    uint64_t ms = note_take_number(&note);
    history->now.ms = MAX(history->now.ms, ms);
    note.actor = note_take_actor(&note);
    const char *verb = words_take(&note.rest);
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(verb, verbs[i].verb) == 0 && may_speak(note.actor, verbs[i].speaker)) {
            verbs[i].read(&note);
            return;
        }
    }
    NOTE_OBJECT(&note, "format", "'%s' cannot come here", verb);
}

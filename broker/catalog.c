#include "broker/catalog.h"

#include "proto/base/must.h"
#include "proto/event/batch.h"

#define ROOT (INTERNER_NONE - 1)
#define ELEMENT UINT32_MAX

enum {
    PATHS_MAX = 4096,
    PATH_BYTES_MAX = 256,
    SHORTCUTS = 256
};

/* Remembers the path of one key under one parent, so that most values cost no hashing. */
struct catalog_shortcut {
    uint32_t names_serial;
    uint32_t parent;
    uint32_t key;
    uint32_t path;
};

struct walk {
    struct catalog *catalog;
    const struct names *names;
    uint64_t end;
};

void catalog_release(struct catalog *catalog)
{
    interner_release(&catalog->paths);
    ARRAY_RELEASE(&catalog->entries);
    buffer_release(&catalog->names);
    buffer_release(&catalog->path);
    free(catalog->shortcuts);
    catalog->shortcuts = NULL;
}

static uint32_t look_up(const struct walk *walk, uint32_t parent, uint32_t key)
{
    struct catalog *catalog = walk->catalog;
    struct bytes step = key == ELEMENT ? bytes_from_text("[]") : names_get(walk->names, key);
    buffer_clear(&catalog->path);
    if (parent != ROOT) {
        buffer_append(&catalog->path, interner_get(&catalog->paths, parent));
        buffer_append_text(&catalog->path, key == ELEMENT ? "" : ".");
    }
    buffer_append(&catalog->path, bytes_of(step.data, MIN(step.size, (size_t)PATH_BYTES_MAX + 1)));
    MUST(!catalog->path.failed);
    struct bytes text = buffer_bytes(&catalog->path);
    uint32_t path = interner_find(&catalog->paths, text);
    if (path == INTERNER_NONE && catalog->entries.count < PATHS_MAX &&
        text.size <= PATH_BYTES_MAX) {
        path = interner_add(&catalog->paths, text);
        MUST(path != INTERNER_NONE && ARRAY_PUSH(&catalog->entries, (struct catalog_entry){0}));
    }
    catalog->is_incomplete |= path == INTERNER_NONE;
    return path;
}

static void note_contents(const struct walk *walk, uint32_t parent, struct bytes rest, bool is_list)
{
    struct catalog *catalog = walk->catalog;
    uint32_t key = ELEMENT;
    struct value value;
    while (is_list ? event_next_element(&rest, &value) : event_next_member(&rest, &key, &value)) {
        struct catalog_shortcut *shortcut = &catalog->shortcuts[(key + 37 * parent) % SHORTCUTS];
        if (shortcut->names_serial != catalog->names_serial || shortcut->parent != parent ||
            shortcut->key != key) {
            *shortcut = (struct catalog_shortcut){catalog->names_serial, parent, key,
                                                  look_up(walk, parent, key)};
        }
        uint32_t path = shortcut->path;
        if (path == INTERNER_NONE || value.type == VALUE_NULL) {
            continue;
        }
        catalog->entries.items[path].seen_below[__builtin_ctz(value_kind(&value))] = walk->end;
        if (value.type == VALUE_LIST || value.type == VALUE_OBJECT) {
            note_contents(walk, path, value.bytes, value.type == VALUE_LIST);
        }
    }
}

static void use_names(struct catalog *catalog, const struct names *names)
{
    if (catalog->shortcuts == NULL) {
        catalog->shortcuts = must_allocate(SHORTCUTS * sizeof *catalog->shortcuts);
    } else if (bytes_equal(buffer_bytes(&catalog->names), names_encoded(names)) &&
               catalog->names.size > 0) {
        return;
    }
    catalog->names_serial++;
    buffer_clear(&catalog->names);
    if (names->encoded.size <= 2 * NAMES_SHARED_BYTES) {
        buffer_append(&catalog->names, names_encoded(names));
    }
}

void catalog_note(struct catalog *catalog, const struct record *record, const struct names *names)
{
    use_names(catalog, names);
    struct walk walk = {catalog, names, record_end(record)};
    for (struct bytes events = batch_open(record->body).events; events.size > 0;) {
        note_contents(&walk, ROOT, event_take(&events, names).members, false);
    }
}

unsigned catalog_kinds(const struct catalog *catalog, uint32_t path, uint64_t since)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        kinds |= catalog->entries.items[path].seen_below[kind] > since ? 1U << kind : 0;
    }
    return kinds;
}

void catalog_write(const struct catalog *catalog, struct buffer *body)
{
    buffer_append_u8(body, catalog->is_incomplete);
    for (uint32_t path = 0; path < catalog->entries.count; path++) {
        buffer_append_sized(body, interner_get(&catalog->paths, path));
        for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
            buffer_append_varint(body, catalog->entries.items[path].seen_below[kind]);
        }
    }
}

bool catalog_read(struct catalog *catalog, struct bytes body)
{
    struct cursor cursor = cursor_over(body);
    catalog->is_incomplete = cursor_u8(&cursor) != 0;
    while (cursor.rest.size > 0) {
        if (interner_add(&catalog->paths, cursor_sized(&cursor)) != catalog->entries.count) {
            return false;
        }
        struct catalog_entry entry;
        for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
            entry.seen_below[kind] = cursor_varint(&cursor);
        }
        MUST(ARRAY_PUSH(&catalog->entries, entry));
    }
    return !cursor.failed;
}

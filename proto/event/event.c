#include "proto/event/event.h"

#include "proto/base/number.h"

static void find_in_members(const struct names *names, struct bytes members, struct bytes path,
                            struct value *found);

/* Takes "[N]" from the start of `*path`, with N spelt as paths spell it. */
static bool take_subscript(struct bytes *path, int64_t *subscript)
{
    const uint8_t *close = memchr(path->data, ']', path->size);
    if (path->data[0] != '[' || close == NULL) {
        return false;
    }
    struct bytes digits = bytes_of(path->data + 1, (size_t)(close - path->data) - 1);
    *path = bytes_after(*path, digits.size + 2);
    return number_parse_integer(digits, subscript) && (digits.size == 1 || digits.data[0] > '0');
}

/* `path` is what remains of the whole after the path of `value`. */
static void find_in_value(const struct names *names, const struct value *value, struct bytes path,
                          struct value *found)
{
    int64_t subscript;
    if (path.size == 0) {
        *found = *value;
    } else if (value->type == VALUE_OBJECT && path.data[0] == '.') {
        find_in_members(names, value->bytes, bytes_after(path, 1), found);
    } else if (value->type == VALUE_LIST && take_subscript(&path, &subscript)) {
        struct value element;
        for (struct bytes rest = value->bytes; event_next_element(&rest, &element);) {
            if (subscript-- == 0) {
                find_in_value(names, &element, path, found);
                return;
            }
        }
    }
}

static void find_in_members(const struct names *names, struct bytes members, struct bytes path,
                            struct value *found)
{
    uint32_t key;
    struct value value;
    while (event_next_member(&members, &key, &value)) {
        struct bytes name = names_get(names, key);
        if (bytes_starts_with(path, name)) {
            find_in_value(names, &value, bytes_after(path, name.size), found);
        }
    }
}

struct value event_find(const struct event *event, struct bytes path)
{
    struct value found = value_null();
    find_in_members(event->names, event->members, path, &found);
    return found;
}

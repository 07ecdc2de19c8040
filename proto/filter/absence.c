#include "proto/filter/absence.h"

#include "proto/base/number.h"
#include "proto/filter/wording.h"

struct search {
    const struct names *names;
    struct suggestion *suggestion;
    struct buffer path; /* Of the value being visited. */
    bool is_null;
    size_t parent_size; /* The longest start of the wanted path that has a value. */
    struct value parent;
};

static void visit(struct search *search, const struct value *value);

static void visit_members(struct search *search, struct bytes members)
{
    size_t size = search->path.size;
    uint32_t key;
    for (struct value value; event_next_member(&members, &key, &value); search->path.size = size) {
        struct bytes name = names_get(search->names, key);
        /* An event can use one long key many times over, so copy only those that could matter. */
        if (size + name.size <= MAX(search->suggestion->path.size, SUGGESTION_NAME_BYTES)) {
            buffer_append(&search->path, name);
            visit(search, &value);
        }
    }
}

static void visit_elements(struct search *search, struct bytes elements)
{
    size_t size = search->path.size;
    int64_t position = 0;
    for (struct value value; event_next_element(&elements, &value); search->path.size = size) {
        buffer_append_u8(&search->path, '[');
        number_write_integer(&search->path, position++);
        buffer_append_u8(&search->path, ']');
        visit(search, &value);
    }
}

static void visit(struct search *search, const struct value *value)
{
    struct bytes path = buffer_bytes(&search->path);
    if (path.data == NULL) { /* Out of memory, which the buffer remembers. */
        return;
    }
    struct bytes wanted = search->suggestion->path;
    search->is_null |= bytes_equal(path, wanted);
    if (path_is_inside(wanted, path) && path.size >= search->parent_size) {
        search->parent_size = path.size;
        search->parent = *value;
    }
    suggestion_offer(search->suggestion, path);
    if (value->type == VALUE_OBJECT) {
        buffer_append_u8(&search->path, '.');
        visit_members(search, value->bytes);
    } else if (value->type == VALUE_LIST) {
        visit_elements(search, value->bytes);
    }
}

static void write_parent(struct buffer *out, struct bytes path, struct value parent)
{
    buffer_append_text(out, ", since ");
    wording_path(out, path);
    buffer_append_text(out, " is ");
    if (parent.type != VALUE_LIST) {
        wording_value(out, &parent);
        return;
    }
    size_t count = 0;
    for (struct value element; event_next_element(&parent.bytes, &element);) {
        count++;
    }
    buffer_print(out, "a list of %zu, counted from [0]", count);
}

void absence_write(struct buffer *out, const struct event *event, struct suggestion *suggestion)
{
    struct search search = {.names = event->names, .suggestion = suggestion};
    visit_members(&search, event->members);
    out->failed |= search.path.failed;
    buffer_release(&search.path);

    wording_path(out, suggestion->path);
    buffer_append_text(out, search.is_null ? " is null" : " is missing");
    if (search.is_null) {
        return;
    }
    if (search.parent_size > 0 && search.parent.type != VALUE_OBJECT) {
        write_parent(out, bytes_of(suggestion->path.data, search.parent_size), search.parent);
    } else {
        suggestion_write(suggestion, out);
    }
}

#include "node/http/sse.h"

#include "node/http/answer.h"
#include "node/http/base64.h"
#include "node/http/explaining.h"
#include "proto/base/number.h"
#include "proto/formats/json.h"

void sse_release(struct sse *sse)
{
    buffer_release(&sse->text);
    filter_free(sse->explained);
}

/* With no line end. It is in every message, and printf would take longer than the event's JSON. */
static void write_id(struct sse *sse, const struct subscription_set *set)
{
    char life[] = "@0123456789abcdef";
    for (size_t i = 0; i < 16; i++) {
        life[16 - i] = "0123456789abcdef"[set->incarnation >> 4 * i & 0xf];
    }
    sse->position = set->inbox.position;
    buffer_append_text(&sse->text, "id: ");
    number_write_integer(&sse->text, (int64_t)sse->position);
    buffer_append_text(&sse->text, life);
}

/* A filter's number in its list is the low half of its id. */
static void write_matched(struct buffer *out, struct bytes ids)
{
    uint64_t id = 0;
    buffer_append_text(out, ",\"matched\":[");
    for (struct cursor cursor = cursor_over(ids); cursor.rest.size > 0 && !cursor.failed;) {
        id += cursor_varint(&cursor);
        number_write_integer(out, (uint32_t)id);
        buffer_append_text(out, cursor.rest.size > 0 ? "," : "");
    }
    buffer_append_u8(out, ']');
}

static void write_with_meta(struct sse *sse, const struct arrival *arrival)
{
    struct buffer *out = &sse->text;
    buffer_append_text(out, "{\"position\":");
    number_write_integer(out, (int64_t)arrival->position);
    if (sse->with_meta) {
        write_matched(out, arrival->ids);
    }
    buffer_append_text(out, ",\"event\":");
    json_write_event(out, &arrival->event);
    if (sse->with_meta && arrival->event.payload.size > 0) {
        buffer_append_text(out, ",\"payload_base64\":\"");
        base64_append(out, arrival->event.payload);
        buffer_append_u8(out, '"');
    }
    if (sse->explained != NULL) {
        buffer_append_u8(out, ',');
        explaining_write(out, sse->explained, &arrival->event);
    }
    buffer_append_u8(out, '}');
}

void sse_write_event(struct sse *sse, const struct subscription_set *set,
                     const struct arrival *arrival)
{
    write_id(sse, set);
    buffer_append_text(&sse->text, "\ndata: ");
    if (sse->with_meta || sse->explained != NULL) {
        write_with_meta(sse, arrival);
    } else {
        json_write_event(&sse->text, &arrival->event);
    }
    buffer_append_text(&sse->text, "\n\n");
}

void sse_write_position(struct sse *sse, const struct subscription_set *set)
{
    write_id(sse, set);
    buffer_append_text(&sse->text, "\n\n");
}

void sse_write_gap(struct sse *sse, const struct subscription_set *set, const struct arrival *gap,
                   const struct error *reason)
{
    json_t *json = failure_json(reason);
    json_object_set_new(json, "first", json_integer((json_int_t)gap->position));
    json_object_set_new(json, "end", json_integer((json_int_t)gap->gap_end));
    write_id(sse, set);
    buffer_append_text(&sse->text, "\nevent: gap\ndata: ");
    buffer_append_json(&sse->text, json);
    buffer_append_text(&sse->text, "\n\n");
}

/* A `data` with no colon has an EventSource deliver it, and is no event to a script that looks for
 * `data:`. */
void sse_write_end(struct sse *sse, const struct subscription_set *set)
{
    write_id(sse, set);
    buffer_append_text(&sse->text, SSE_END_MARK "\nevent: end\ndata\n\n");
}

void sse_write_deletion(struct sse *sse, const struct subscription_set *set,
                        const struct error *reason)
{
    write_id(sse, set);
    buffer_append_text(&sse->text, SSE_DELETED_MARK "\n");
    sse_write_failure(sse, "failure", reason);
}

void sse_write_failure(struct sse *sse, const char *name, const struct error *reason)
{
    if (loss_is_passing(reason) || reason->status == STATUS_EXPIRED) {
        buffer_append_text(&sse->text, ": ");
    } else {
        buffer_print(&sse->text, "event: %s\ndata: ", name);
    }
    buffer_append_json(&sse->text, failure_json(reason));
    buffer_append_text(&sse->text, "\n\n");
}

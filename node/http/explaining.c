#include "node/http/explaining.h"

#include "node/http/answer.h"
#include "proto/base/must.h"
#include "proto/filter/explain.h"
#include "proto/formats/json.h"
#include "proto/formats/text.h"

#define FORM "the body must be {\"filter\": \"TEXT\", \"events\": [{...}, ...]}"

enum {
    EVENTS_MAX = 1000
};

static void write_text(struct buffer *out, struct buffer *text)
{
    struct value value = value_string(buffer_bytes(text));
    json_write_value(out, NULL, &value);
    buffer_release(text);
}

void explaining_write(struct buffer *out, const struct filter *filter, const struct event *event)
{
    struct buffer why = {0};
    bool matches = filter_explain(filter, event, &why);
    buffer_print(out, "\"match\":%s,\"why\":", matches ? "true" : "false");
    write_text(out, &why);
}

static enum status write_results(struct buffer *out, const struct filter *filter,
                                 const struct names *names, struct bytes events,
                                 struct error *error)
{
    struct buffer warning = {0};
    buffer_append_text(out, "{\"warning\":");
    if (filter_never_matches(filter, &warning)) {
        write_text(out, &warning);
    } else {
        buffer_append_text(out, "null");
    }
    buffer_append_text(out, ",\"results\":[");
    struct value object;
    for (size_t count = 0; event_next_element(&events, &object); count++) {
        if (object.type != VALUE_OBJECT) {
            return FAIL(error, STATUS_INVALID, "events[%zu] is not an object", count);
        }
        if (count == EVENTS_MAX) {
            return FAIL(error, STATUS_LIMIT, "one call can explain %d events", EVENTS_MAX);
        }
        buffer_append_text(out, count == 0 ? "{" : ",{");
        explaining_write(out, filter, &(struct event){.names = names, .members = object.bytes});
        buffer_append_u8(out, '}');
    }
    buffer_append_text(out, "]}\n");
    return STATUS_OK;
}

static enum status explain(const struct call *call, const struct event *question,
                           struct buffer *out, struct error *error)
{
    struct value text = event_find(question, bytes_from_text("filter"));
    struct value events = event_find(question, bytes_from_text("events"));
    if (text.type != VALUE_STRING || (events.type != VALUE_LIST && events.type != VALUE_NULL)) {
        return FAIL(error, STATUS_INVALID, FORM);
    }
    struct filter *filter;
    enum status status =
        filter_parse(text.bytes, &call->frontend->uplink.session.limits, &filter, error);
    if (status == STATUS_OK) {
        status = write_results(out, filter, question->names, events.bytes, error);
        filter_free(filter);
    }
    return status;
}

/* The whole body is read as an event, so that its events' numbers are read as a publisher's are. */
void explaining_serve(struct call *call)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct bytes text = buffer_bytes(&call->body);
    struct buffer out = {0};
    struct event question;
    struct error error;
    text_take(&text, TEXT_BOM);
    if (json_read_event(text, &LIMITS_CEILING, builder, &error) != STATUS_OK ||
        event_builder_finish(builder, &question, &error) != STATUS_OK) {
        error_prefix(&error, FORM ": ");
        call_fail(call, &error);
    } else if (explain(call, &question, &out, &error) != STATUS_OK) {
        call_fail(call, &error);
    } else {
        MUST(!out.failed);
        call_answer(call, MHD_HTTP_OK, TYPE_JSON, buffer_bytes(&out));
    }
    buffer_release(&out);
    event_builder_free(builder);
}

#include "node/http/wish.h"

#include "node/http/ask.h"
#include "proto/base/must.h"
#include "proto/base/units.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

static enum status parse(const struct call *call, const char *text, struct filter **filter,
                         struct error *error)
{
    return filter_parse(bytes_from_text(text), &call->frontend->uplink.session.limits, filter,
                        error);
}

/* The broker would check them too, but only after it had made the stream. */
static enum status read_filters(const struct call *call, struct wish *wish, struct error *error)
{
    for (size_t i = 0; i < call->query.count; i++) {
        MUST(strcmp(call->query.items[i].name, "filter") != 0 ||
             ARRAY_PUSH(&wish->filters, call->query.items[i].value));
    }
    MUST(wish->filters.count > 0 || ARRAY_PUSH(&wish->filters, ""));
    for (size_t i = 0; i < wish->filters.count; i++) {
        struct filter *filter;
        if (parse(call, wish->filters.items[i], &filter, error) != STATUS_OK) {
            if (wish->filters.count > 1) {
                error_prefix(error, "filter %zu: ", i);
            }
            return error->status;
        }
        filter_free(filter);
    }
    return STATUS_OK;
}

static enum status read_last_id(const char *id, struct wish *wish, seula_options *options,
                                struct error *error)
{
    struct bytes bookmark = bytes_from_text(id);
    wish->is_resuming = true;
    wish->has_ended = text_take_last(&bookmark, SSE_DELETED_MARK) ||
                      (text_take_last(&bookmark, SSE_END_MARK) &&
                       (options->start.until_end || wish->limit != UINT64_MAX));
    if (option_set(options, "from", name_of_bytes(bookmark).text, NULL) != STATUS_OK ||
        options->start.kind != WIRE__START__START_POSITION) {
        return FAIL(error, STATUS_INVALID, "Last-Event-ID is '%s', which is no id of this server's",
                    excerpt_of(bytes_from_text(id)).text);
    }
    return STATUS_OK;
}

/* A time's offset is seldom escaped, and its + then comes as a space. */
static enum status read_from(struct bytes place, seula_options *options, struct error *error)
{
    struct name text = name_of_bytes(place);
    char *space = strrchr(text.text, ' ');
    if (space != NULL && memchr(text.text, ':', (size_t)(space - text.text)) != NULL &&
        text_is_digit((uint8_t)space[1])) {
        *space = '+';
    }
    return option_set(options, "from", text.text, error);
}

static enum status read_range(const struct call *call, struct wish *wish, struct error *error)
{
    seula_options options = *options_or_defaults(NULL);
    const char *from = call_parameter(call, "from");
    const char *until = call_parameter(call, "until");
    const char *limit = call_parameter(call, "limit");
    const char *id = call_header(call, "Last-Event-ID");
    struct bytes place = bytes_from_text(from == NULL ? "now" : from);
    text_take_last(&place, SSE_END_MARK);
    wish->limit = UINT64_MAX;
    if (limit != NULL && units_parse_count(limit, &wish->limit, error) != STATUS_OK) {
        error_prefix(error, "limit: ");
        return STATUS_INVALID;
    }
    if (read_from(place, &options, error) != STATUS_OK ||
        (until != NULL && option_set(&options, "until", until, error) != STATUS_OK) ||
        (id != NULL && id[0] != '\0' && read_last_id(id, wish, &options, error) != STATUS_OK)) {
        return STATUS_INVALID;
    }
    wish->start = options.start;
    return STATUS_OK;
}

enum status wish_read(const struct call *call, struct wish *wish, struct sse *sse,
                      struct error *error)
{
    const char *explained = call_parameter(call, "explain");
    enum status status;
    if ((status = read_filters(call, wish, error)) != STATUS_OK ||
        (status = read_range(call, wish, error)) != STATUS_OK ||
        (status = call_switch(call, "meta", &sse->with_meta, error)) != STATUS_OK) {
        return status;
    }
    return explained == NULL ? STATUS_OK : parse(call, explained, &sse->explained, error);
}

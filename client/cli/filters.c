#include "client/cli/filters.h"

#include <inttypes.h>

#include "client/cli/report.h"
#include "client/cli/source.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/filter/characters.h"
#include "proto/filter/explain.h"

enum {
    FILTERS_PER_PROGRESS = 4096
};

static void add(struct filters *filters, const char *text, struct filter_origin origin)
{
    MUST(ARRAY_PUSH(&filters->texts, text));
    MUST(ARRAY_PUSH(&filters->origins, origin));
}

static bool is_blank(struct bytes text)
{
    uint32_t character = 0;
    size_t size = 0;
    while ((size = utf8_decode(text, &character)) > 0 && character_is_space(character)) {
        text = bytes_after(text, size);
    }
    return text.size == 0;
}

/* A blank line must not become the empty filter, which would match everything. A byte-order mark
 * needs no care, since the language takes it for a space. */
static void add_lines(struct filters *filters, const char *text, const char *file)
{
    for (uint64_t line = 1; *text != '\0'; line++) {
        size_t size = strcspn(text, "\r\n");
        if (!is_blank(bytes_of(text, size))) {
            char *copy = must_have(arena_allocate(&filters->lines, size + 1));
            *(char *)mempcpy(copy, text, size) = '\0';
            add(filters, copy, (struct filter_origin){file, line});
        }
        text += size;
        text += *text == '\r';
        text += *text == '\n';
    }
}

static enum status add_file(struct filters *filters, const char *path, struct error *error)
{
    struct source source;
    enum status status = source_open(&source, path, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct buffer text = {0};
    struct bytes chunk;
    while (status == STATUS_OK && (status = source_read(&source, &chunk, error)) == STATUS_OK) {
        buffer_append(&text, chunk);
        MUST(!text.failed);
        if (memchr(chunk.data, '\0', chunk.size) != NULL) {
            status = FAIL(error, STATUS_INVALID,
                          "%s has NUL bytes, as UTF-16 does; save it as UTF-8 text", source.name);
        }
    }
    if (status == STATUS_END) {
        add_lines(filters, buffer_text(&text), source.name);
        status = STATUS_OK;
    }
    buffer_release(&text);
    source_close(&source);
    return status;
}

enum status filters_gather(struct filters *filters, const struct arguments *arguments,
                           struct error *error)
{
    for (size_t i = 1; i < arguments->words.count; i++) {
        add(filters, arguments->words.items[i], (struct filter_origin){0});
    }
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < arguments->flags.count; i++) {
        if (strcmp(arguments->flags.items[i].name, "filters") == 0) {
            status = add_file(filters, arguments->flags.items[i].value, error);
        }
    }
    if (status != STATUS_OK || filters->texts.count > 0) {
        return status;
    }
    if (arguments_has(arguments, "filters")) {
        return FAIL(error, STATUS_INVALID, "%s has no filters; leave --filters out for every event",
                    arguments_value(arguments, "filters"));
    }
    add(filters, "", (struct filter_origin){0});
    return STATUS_OK;
}

void filters_release(struct filters *filters)
{
    ARRAY_RELEASE(&filters->texts);
    ARRAY_RELEASE(&filters->origins);
    arena_release(&filters->lines);
}

static enum status check_one(const struct filters *filters, size_t number,
                             const struct limits *limits, struct advice *advice,
                             struct error *error)
{
    struct filter_origin origin = filters->origins.items[number];
    struct filter *filter = NULL;
    enum status status = filters_parse_one(filters->texts.items[number], limits, &filter, error);
    if (status != STATUS_OK) {
        if (origin.file != NULL) {
            error_prefix(error, "%s:%" PRIu64 ": ", origin.file, origin.line);
        }
        return status;
    }
    if (advice != NULL) {
        MUST(advice_add_filter(advice, filter) == STATUS_OK);
        if (origin.file == NULL) {
            filters_warn_if_futile(filter);
        }
    }
    filter_free(filter);
    return STATUS_OK;
}

enum status filters_check(const struct filters *filters, const struct limits *limits,
                          struct advice *advice, struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < filters->texts.count; i++) {
        if (i % FILTERS_PER_PROGRESS == 0) {
            report_progress("checking filters: %zu of %zu", i, filters->texts.count);
        }
        status = check_one(filters, i, limits, advice, error);
    }
    return status;
}

enum status filters_parse_one(const char *text, const struct limits *limits, struct filter **filter,
                              struct error *error)
{
    enum status status = filter_parse(bytes_from_text(text), limits, filter, error);
    return status == STATUS_LIMIT ? STATUS_INVALID : status;
}

void filters_warn_if_futile(const struct filter *filter)
{
    struct buffer reason = {0};
    if (filter_never_matches(filter, &reason)) {
        report_warning(NULL, buffer_text(&reason));
    }
    buffer_release(&reason);
}

#include "client/cli/filters.h"

#include <inttypes.h>

#include "client/cli/report.h"
#include "client/cli/source.h"
#include "proto/base/must.h"
#include "proto/filter/explain.h"
#include "proto/formats/filter_file.h"
#include "proto/formats/text.h"

enum {
    FILTERS_PER_PROGRESS = 4096
};

static void add(struct filters *filters, const char *text, struct filter_origin origin)
{
    MUST(ARRAY_PUSH(&filters->texts, text));
    MUST(ARRAY_PUSH(&filters->origins, origin));
}

static void add_lines(struct filters *filters, struct bytes text, const char *name)
{
    struct filter_file file = {.rest = text};
    bool warned = false;
    for (struct bytes line; filter_file_next(&file, &line);) {
        char *copy = must_have(arena_allocate(&filters->lines, line.size + 1));
        *(char *)mempcpy(copy, line.data, line.size) = '\0';
        add(filters, copy, (struct filter_origin){name, file.line});
        /* A filter that is commented out as in SQL is still valid, and means what it did. */
        text_take(&line, TEXT_BOM);
        if (!warned && text_starts_with(text_trim(line), "--")) {
            warned = true;
            report("warning: %s:%" PRIu64 ": -- is read as two signs; a comment starts with #",
                   name, file.line);
        }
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
        status = filter_file_check(chunk, source.name, error);
    }
    if (status == STATUS_END) {
        add_lines(filters, buffer_bytes(&text), source.name);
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
    filters->is_default = true;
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

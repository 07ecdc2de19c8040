#include "bench/workload/workload.h"

#include <inttypes.h>

#include "bench/common/file.h"
#include "proto/base/must.h"
#include "proto/formats/filter_file.h"

struct visit {
    filter_taker *take;
    void *context;
};

static enum status take_filters(void *context, const char *path, struct bytes text,
                                struct error *error)
{
    const struct visit *visit = context;
    struct filter_file file = {.rest = text};
    bool has_filters = false;
    enum status status = filter_file_check(text, path, error);
    for (struct bytes line; status == STATUS_OK && filter_file_next(&file, &line);) {
        struct filter *filter;
        status = filter_parse(line, &LIMITS_DEFAULT, &filter, error);
        if (status == STATUS_OK) {
            visit->take(visit->context, line, filter);
            filter_free(filter);
            has_filters = true;
        } else {
            error_prefix(error, "%s:%" PRIu64 ": ", path, file.line);
        }
    }
    return status == STATUS_OK && !has_filters
               ? FAIL(error, STATUS_INVALID, "%s has no filters", path)
               : status;
}

enum status workload_each_filter(const char *folder, filter_taker *take, void *context,
                                 struct error *error)
{
    return file_read(folder, "filters.txt", take_filters, &(struct visit){take, context}, error);
}

static void keep_filter(void *context, struct bytes text, const struct filter *filter)
{
    (void)filter;
    struct workload *workload = context;
    char *copy = must_have(strndup((const char *)text.data, text.size));
    MUST(ARRAY_PUSH(&workload->filters, copy));
}

enum status workload_add_filter(struct workload *workload, const char *text, struct error *error)
{
    struct filter *filter;
    enum status status = filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, error);
    if (status == STATUS_OK) {
        keep_filter(workload, bytes_from_text(text), filter);
        filter_free(filter);
    }
    return status;
}

enum status workload_add_filters(struct workload *workload, const char *folder, const char *name,
                                 struct error *error)
{
    return file_read(folder, name, take_filters, &(struct visit){keep_filter, workload}, error);
}

enum status workload_read(struct workload *workload, const char *folder, struct error *error)
{
    enum status status = tape_read(&workload->events, folder, error);
    return status == STATUS_OK ? workload_add_filters(workload, folder, "filters.txt", error)
                               : status;
}

void workload_release(struct workload *workload)
{
    for (size_t i = 0; i < workload->filters.count; i++) {
        free(workload->filters.items[i]);
    }
    ARRAY_RELEASE(&workload->filters);
    tape_release(&workload->events);
}

size_t workload_share(const struct workload *workload, size_t number, size_t count)
{
    return workload->filters.count * number / count;
}

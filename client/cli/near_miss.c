#include "client/cli/near_miss.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/report.h"
#include "proto/base/must.h"

static struct bytes text_of(const json_t *string)
{
    return bytes_of(json_string_value(string), json_string_length(string));
}

static unsigned kinds_of(const json_t *names)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        for (unsigned kind = 1; kind < KIND_ANY; kind <<= 1) {
            struct bytes name = bytes_from_text(value_kind_name(kind));
            kinds |= bytes_equal(text_of(json_array_get(names, i)), name) ? kind : 0;
        }
    }
    return kinds;
}

static void warn(struct advice *advice, const json_t *attributes)
{
    for (size_t i = 0; i < json_array_size(attributes); i++) {
        const json_t *attribute = json_array_get(attributes, i);
        MUST(advice_add_seen(advice, text_of(json_object_get(attribute, "path")),
                             kinds_of(json_object_get(attribute, "kinds"))) == STATUS_OK);
    }
    struct buffer lines = {0};
    advice_write(advice, &lines);
    for (const char *line = buffer_text(&lines); *line != '\0'; line += *line == '\n') {
        size_t size = strcspn(line, "\n");
        report("warning: %.*s", (int)size, line);
        line += size;
    }
    buffer_release(&lines);
}

void near_miss_check(struct near_miss *near_miss, struct remote *remote)
{
    char since[24];
    snprintf(since, sizeof since, "%" PRIu64, near_miss->since);
    if (near_miss->advice == NULL || remote_set(remote, "since", since, NULL) != STATUS_OK) {
        return;
    }
    json_t *info = remote_ask_briefly(remote, "stream-info", near_miss->stream);
    if (info == NULL) {
        return;
    }
    const json_t *attributes = json_object_get(info, "attributes");
    if (!json_is_true(json_object_get(info, "attributes_complete"))) {
        near_miss_release(near_miss); /* A list with holes proves nothing to be absent. */
    } else if (json_array_size(attributes) > 0) {
        warn(near_miss->advice, attributes);
        near_miss_release(near_miss);
    }
    json_decref(info);
}

void near_miss_release(struct near_miss *near_miss)
{
    advice_free(near_miss->advice);
    near_miss->advice = NULL;
}

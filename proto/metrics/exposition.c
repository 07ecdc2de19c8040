#include "proto/metrics/exposition.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/hash.h"
#include "proto/base/must.h"

static struct buffer *family_of(struct exposition *out, struct metric metric, const char *type)
{
    uint64_t key = hash_bytes(bytes_from_text(metric.name), 0);
    struct buffer *family = map_get(&out->by_name, key);
    if (family == NULL) {
        family = must_allocate(sizeof *family);
        MUST(map_put(&out->by_name, key, family) && ARRAY_PUSH(&out->families, family));
        buffer_print(family, "# HELP %s %s\n# TYPE %s %s\n", metric.name, metric.help, metric.name,
                     type);
    }
    return family;
}

static void write_label(struct buffer *text, char separator, const char *name, const char *value)
{
    buffer_append_u8(text, (uint8_t)separator);
    buffer_append_text(text, name);
    buffer_append_text(text, "=\"");
    for (; *value != '\0'; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n') {
            buffer_append_u8(text, '\\');
        }
        buffer_append_u8(text, *value == '\n' ? 'n' : (uint8_t)*value);
    }
    buffer_append_u8(text, '"');
}

/* All of a line but its value. `bound` is NULL but for a bucket. */
static void write_series(struct buffer *text, const char *name, const char *suffix,
                         const char *const *labels, const char *bound)
{
    buffer_append_text(text, name);
    buffer_append_text(text, suffix);
    char separator = '{';
    for (; labels != NULL && *labels != NULL; labels += 2, separator = ',') {
        write_label(text, separator, labels[0], labels[1]);
    }
    if (bound != NULL) {
        write_label(text, separator, "le", bound);
    }
    buffer_append_text(text, separator == '{' && bound == NULL ? " " : "} ");
}

static struct buffer *begin_sample(struct exposition *out, struct metric metric,
                                   const char *const *labels)
{
    const char *last_word = strrchr(metric.name, '_');
    struct buffer *family =
        family_of(out, metric, strcmp(last_word, "_total") == 0 ? "counter" : "gauge");
    write_series(family, metric.name, "", labels, NULL);
    return family;
}

void expose(struct exposition *out, struct metric metric, const char *const *labels, double value)
{
    buffer_print(begin_sample(out, metric, labels), "%.15g\n", value);
}

void expose_count(struct exposition *out, struct metric metric, const char *const *labels,
                  uint64_t count)
{
    buffer_print(begin_sample(out, metric, labels), "%" PRIu64 "\n", count);
}

void expose_histogram(struct exposition *out, struct metric metric, const char *const *labels,
                      const struct histogram *histogram)
{
    struct buffer *family = family_of(out, metric, "histogram");
    uint64_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        char bound[32] = "+Inf";
        if (i < BUCKET_COUNT - 1) {
            snprintf(bound, sizeof bound, "%g", (double)bucket_bounds_ns[i] / 1e9);
        }
        count += histogram->buckets[i];
        write_series(family, metric.name, "_bucket", labels, bound);
        buffer_print(family, "%" PRIu64 "\n", count);
    }
    write_series(family, metric.name, "_sum", labels, NULL);
    buffer_print(family, "%.15g\n", histogram->sum_s);
    write_series(family, metric.name, "_count", labels, NULL);
    buffer_print(family, "%" PRIu64 "\n", count);
}

void exposition_write(const struct exposition *exposition, struct buffer *text)
{
    for (size_t i = 0; i < exposition->families.count; i++) {
        buffer_append(text, buffer_bytes(exposition->families.items[i]));
        MUST(!exposition->families.items[i]->failed && !text->failed);
    }
}

void exposition_release(struct exposition *exposition)
{
    for (size_t i = 0; i < exposition->families.count; i++) {
        buffer_release(exposition->families.items[i]);
        free(exposition->families.items[i]);
    }
    ARRAY_RELEASE(&exposition->families);
    map_release(&exposition->by_name);
}

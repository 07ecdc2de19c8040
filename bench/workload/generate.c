#include "bench/workload/generate.h"

#include <stdio.h>

#include "bench/command.h"
#include "bench/common/file.h"
#include "bench/common/flag.h"
#include "bench/workload/generator.h"
#include "proto/base/must.h"
#include "proto/formats/json.h"

enum status workload_generate(struct workload *workload, const struct recipe *recipe,
                              struct error *error)
{
    if (strcmp(recipe->name, "none") == 0) {
        static const uint8_t empty[] = {0, 0}; /* The sizes of its members and its payload. */
        struct names names = {0};
        struct event event = event_take(&(struct bytes){empty, sizeof empty}, &names);
        tape_add(&workload->events, &event);
        tape_finish(&workload->events);
        return STATUS_OK;
    }
    struct generator *generator = NULL;
    enum status status = generator_new(recipe, &generator, error);
    for (uint64_t i = 0; status == STATUS_OK && i < recipe->filters; i++) {
        MUST(ARRAY_PUSH(&workload->filters, must_have(strdup(generator_filter(generator)))));
    }
    for (uint64_t i = 0; status == STATUS_OK && i < recipe->events; i++) {
        struct event event = generator_event(generator);
        tape_add(&workload->events, &event);
    }
    tape_finish(&workload->events);
    generator_free(generator);
    return status;
}

static void write_filter(struct generator *generator, struct buffer *line)
{
    buffer_append_text(line, generator_filter(generator));
}

static void write_event(struct generator *generator, struct buffer *line)
{
    struct event event = generator_event(generator);
    json_write_event(line, &event);
}

static enum status write_lines(const char *folder, const char *name, uint64_t count,
                               void (*write)(struct generator *, struct buffer *),
                               struct generator *generator, struct error *error)
{
    struct output output;
    enum status status = output_open(&output, folder, name, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct buffer line = {0};
    for (uint64_t i = 0; i < count && !ferror(output.file); i++) {
        buffer_clear(&line);
        write(generator, &line);
        fprintf(output.file, "%s\n", buffer_text(&line));
    }
    buffer_release(&line);
    return output_close(&output, error);
}

static const struct flag flags[] = {
    {"filters", "N", FLAG_COUNT, offsetof(struct recipe, filters), "Default: 100000", 0,
     UINT32_MAX},
    {"events", "N", FLAG_COUNT, offsetof(struct recipe, events), "Default: 20000", 0, UINT32_MAX},
    {"seed", "N", FLAG_COUNT, offsetof(struct recipe, seed), "Default: 1", 0, INT64_MAX},
    {0}};

static enum status write_folder(const struct recipe *recipe, const char *folder,
                                struct error *error)
{
    struct generator *generator = NULL;
    enum status status;
    if ((status = generator_new(recipe, &generator, error)) == STATUS_OK &&
        (status = folder_make(folder, error)) == STATUS_OK &&
        (status = write_lines(folder, "filters.txt", recipe->filters, write_filter, generator,
                              error)) == STATUS_OK) {
        status = write_lines(folder, "events.jsonl", recipe->events, write_event, generator, error);
    }
    generator_free(generator);
    return status;
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct recipe recipe = RECIPE_DEFAULT;
    texts words = {0};
    enum status status = flags_parse(flags, count, arguments, &recipe, &words, error);
    if (status == STATUS_OK && words.count != 2) {
        status = FAIL(error, STATUS_INVALID, "give a workload's name, and a folder");
    }
    if (status == STATUS_OK) {
        recipe.name = words.items[0];
        status = write_folder(&recipe, words.items[1], error);
    }
    ARRAY_RELEASE(&words);
    return status;
}

static void describe_options(struct buffer *out)
{
    generator_describe(out);
    flags_describe(flags, out);
}

const struct command workload_command = {
    .name = "workload",
    .usage = "NAME DIR [--filters N] [--events N] [--seed N]",
    .help = "Writes a built-in workload as DIR/filters.txt and DIR/events.jsonl.\n",
    .run = run,
    .describe_options = describe_options,
};

#include "bench/elastic/scratch_server.h"

#include <stdarg.h>

#include "proto/base/must.h"

typedef ARRAY(char *) words;

static PRINTF_LIKE(2) void add_word(words *command, const char *format, ...)
{
    char *word = NULL;
    va_list values;
    va_start(values, format);
    MUST(vasprintf(&word, format, values) >= 0 && ARRAY_PUSH(command, word));
    va_end(values);
}

/* Those that differ from their initial values, so that seulad's own defaults hold for the rest. */
static void add_changes(words *pairs, const char *prefix, const struct parameter *table,
                        const void *values, size_t values_bytes)
{
    void *initial = must_allocate(MAX(values_bytes, 1));
    parameters_reset(table, initial);
    for (const struct parameter *row = table; row->name != NULL; row++) {
        struct buffer texts[2] = {0};
        parameter_write(row, values, &texts[0]);
        parameter_write(row, initial, &texts[1]);
        if (!bytes_equal(buffer_bytes(&texts[0]), buffer_bytes(&texts[1]))) {
            add_word(pairs, "%s%s=%s", prefix, row->name, buffer_text(&texts[0]));
        }
        buffer_release(&texts[0]);
        buffer_release(&texts[1]);
    }
    free(initial);
}

static void release_words(words *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    ARRAY_RELEASE(list);
}

static void add_tuning(words *command, const struct tuning *tuning)
{
    struct tuning general = *tuning;
    general.policy_settings_text[0] = '\0';
    add_changes(command, "--", tuning_parameters, &general, sizeof general);

    words pairs = {0};
    add_changes(&pairs, "", tuning_policy_parameters(tuning), tuning->policy_settings,
                tuning->policy->settings_bytes);
    struct buffer text = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        buffer_print(&text, "%s%s", i == 0 ? "" : " ", pairs.items[i]);
    }
    if (pairs.count > 0) {
        add_word(command, "--policy-settings=%s", buffer_text(&text));
    }
    buffer_release(&text);
    release_words(&pairs);
}

enum status scratch_server_start(struct scratch *server, const struct options *options,
                                 const struct tuning *tuning, struct error *error)
{
    words flags = {0};
    add_word(&flags, "--driver=process");
    add_word(&flags, "--max-rate=%.12g", options->node_rate);
    add_tuning(&flags, tuning);
    MUST(ARRAY_PUSH(&flags, NULL));
    enum status status = scratch_start_seulad(server, (const char *const *)flags.items,
                                              options->wants_history, error);
    release_words(&flags);
    return status;
}

enum status scratch_server_stop(struct scratch *server, struct error *error)
{
    return scratch_stop(server)
               ? STATUS_OK
               : FAIL(error, STATUS_SYSTEM, "seulad did not stop cleanly; --history shows its log");
}

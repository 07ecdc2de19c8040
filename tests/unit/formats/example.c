#include "tests/unit/formats/example.h"

static void set_flags(struct reader_options *options, char *flags)
{
    for (char *flag; (flag = strsep(&flags, " ")) != NULL && *flag != '\0';) {
        const char *name = strsep(&flag, "=");
        if (strcmp(name, "skip-bad") == 0) {
            options->skip_bad = true;
        } else {
            assert_ok(reader_options_set(options, name, flag, NULL));
        }
    }
}

static bool has_events(const struct transcript *transcript, const char *wanted)
{
    for (size_t i = 0; i < transcript->events.size; i++) {
        char byte = (char)transcript->events.data[i];
        if (byte != '\n' && *wanted++ != (byte == '"' ? '\'' : byte)) {
            return false;
        }
    }
    return *wanted == '\0';
}

static bool has_messages(const char *messages, const char *parts)
{
    while (*messages != '\0' && *parts != '\0') {
        size_t message_size = strcspn(messages, "\n");
        size_t part_size = strcspn(parts, "\n");
        if (memmem(messages, message_size, parts, part_size) == NULL) {
            return false;
        }
        messages += message_size + 1;
        parts += part_size + (parts[part_size] != '\0');
    }
    return *messages == '\0' && *parts == '\0';
}

static void check_one_way(const struct example *example, const struct reader_options *options,
                          size_t chunk_max)
{
    size_t size = example->size > 0 ? example->size : strlen(example->input);
    struct transcript got =
        transcript_of(bytes_of(example->input, size), options,
                      example->limits != NULL ? example->limits : &LIMITS_DEFAULT, chunk_max, 0);
    if (!has_events(&got, example->events) ||
        !has_messages(buffer_text(&got.messages), example->says != NULL ? example->says : "") ||
        got.status != example->status || got.skipped != example->skipped) {
        fail_msg("as a %s:\n%.300s\ngave %s, with %d skipped:\n%.300s%s",
                 options->may_look_ahead ? "file" : "pipe", example->input, status_name(got.status),
                 (int)got.skipped, buffer_text(&got.events), buffer_text(&got.messages));
    }
    transcript_release(&got);
}

void example_check(struct example example)
{
    struct buffer flags = {0};
    struct reader_options options = {.name = example.name};
    buffer_print(&flags, "%s", example.flags != NULL ? example.flags : "");
    set_flags(&options, (char *)buffer_text(&flags));
    for (int is_file = example.needs_file; is_file <= 1; is_file++) {
        options.may_look_ahead = is_file;
        check_one_way(&example, &options, 0);
        check_one_way(&example, &options, 1);
    }
    reader_options_release(&options);
    buffer_release(&flags);
}

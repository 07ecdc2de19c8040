#include "bench/common/flag.h"

#include <getopt.h>
#include <inttypes.h>

#include "proto/base/array.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

enum {
    FIRST_CODE = 256, /* getopt_long takes abbreviations for one option if their codes are equal. */
    HELP_COLUMN = 26
};

static enum status set_number(const struct flag *flag, const char *text, uint64_t *number,
                              struct error *error)
{
    enum status status = flag->type == FLAG_COUNT  ? units_parse_count(text, number, error)
                         : flag->type == FLAG_SIZE ? units_parse_size(text, number, error)
                                                   : units_parse_duration(text, number, error);
    if (status == STATUS_OK && (*number < flag->least || *number > flag->most)) {
        status =
            FAIL(error, STATUS_INVALID, "use %" PRIu64 " to %" PRIu64 "%s", flag->least, flag->most,
                 flag->type == FLAG_COUNT  ? ""
                 : flag->type == FLAG_SIZE ? " bytes"
                                           : " ms");
    }
    if (status != STATUS_OK) {
        error_prefix(error, "--%s: ", flag->name);
    }
    return status;
}

static enum status set(const struct flag *flag, const char *text, void *values, struct error *error)
{
    void *field = (char *)values + flag->offset;
    if (flag->type == FLAG_SWITCH) {
        *(bool *)field = true;
    } else if (flag->type == FLAG_TEXT) {
        *(const char **)field = text;
    } else if (flag->type == FLAG_TEXTS) {
        MUST(ARRAY_PUSH((texts *)field, text));
    } else {
        return set_number(flag, text, field, error);
    }
    return STATUS_OK;
}

enum status flags_parse(const struct flag *flags, int count, char **arguments, void *values,
                        texts *words, struct error *error)
{
    ARRAY(struct option) known = {0};
    for (const struct flag *flag = flags; flag->name != NULL; flag++) {
        MUST(ARRAY_PUSH(&known, (struct option){flag->name, flag->type != FLAG_SWITCH, NULL,
                                                FIRST_CODE + (int)(flag - flags)}));
    }
    MUST(ARRAY_PUSH(&known, (struct option){0}));
    enum status status = STATUS_OK;
    for (int code; status == STATUS_OK &&
                   (code = getopt_long(count, arguments, ":", known.items, NULL)) != -1;) {
        const char *word = arguments[optind - 1];
        status = code >= FIRST_CODE ? set(&flags[code - FIRST_CODE], optarg, values, error)
                 : code == ':'      ? FAIL(error, STATUS_INVALID, "%s needs a value", word)
                                    : FAIL(error, STATUS_INVALID,
                                           "there is no option '%s'; --help lists them", word);
    }
    for (int i = optind; status == STATUS_OK && i < count; i++) {
        MUST(ARRAY_PUSH(words, arguments[i]));
    }
    ARRAY_RELEASE(&known);
    return status;
}

void flags_describe(const struct flag *flags, struct buffer *out)
{
    buffer_append_text(out, "\n");
    for (const struct flag *flag = flags; flag->name != NULL; flag++) {
        size_t start = out->size;
        buffer_print(out, "  --%s %s", flag->name, flag->value == NULL ? "" : flag->value);
        buffer_print(out, "%*s%s\n", MAX(HELP_COLUMN - (int)(out->size - start), 1), "",
                     flag->help);
    }
}

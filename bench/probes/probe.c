#include "bench/probes/probe.h"

#include "proto/base/units.h"

static enum status parse_flag(const struct count_flag *flags, const char *name, const char *value,
                              struct error *error)
{
    for (const struct count_flag *flag = flags; flag->name != NULL; flag++) {
        if (strncmp(name, "--", 2) == 0 && strcmp(name + 2, flag->name) == 0) {
            return value == NULL ? FAIL(error, STATUS_INVALID, "%s needs a number", name)
                                 : units_parse_count(value, flag->value, error);
        }
    }
    return FAIL(error, STATUS_INVALID, "there is no option '%s'", name);
}

enum status probe_parse(int count, char **arguments, const struct count_flag *flags,
                        struct target *target, struct error *error)
{
    if (count < 3) {
        return FAIL(error, STATUS_INVALID, "give a server and a stream");
    }
    *target = (struct target){arguments[1], arguments[2]};
    enum status status = STATUS_OK;
    for (int i = 3; status == STATUS_OK && i < count; i += 2) {
        status = parse_flag(flags, arguments[i], arguments[i + 1], error);
    }
    return status;
}

#include "bench/peers/site.h"

#include <inttypes.h>

#include "bench/common/clock.h"
#include "proto/base/must.h"

#define QUIET_SHARE 0.05 /* Of a core. */
#define QUIET_S 0.05
#define QUIET_PATIENCE_S 5

/* Only the server's own process is ever in its folder, so a shell there writes each file, and then
 * becomes the rest of the command. */
#define WRITE_FILE "printf %s \"$1\" >\"$0\" && shift && exec \"$@\""

enum status site_add(struct site *site, const struct file *files, const char *const *command,
                     const char *ready, struct error *error)
{
    ARRAY(const char *) words = {0};
    for (const struct file *file = files; file != NULL && file->name != NULL; file++) {
        const char *const shell[] = {"/bin/sh", "-c", WRITE_FILE, file->name, file->text};
        for (size_t i = 0; i < COUNT_OF(shell); i++) {
            MUST(ARRAY_PUSH(&words, shell[i]));
        }
    }
    do {
        MUST(ARRAY_PUSH(&words, *command));
    } while (*command++ != NULL);

    MUST(site->server_count < COUNT_OF(site->servers));
    enum status status = scratch_start(&site->servers[site->server_count], words.items, ready,
                                       site->shows_logs, error);
    site->server_count += status == STATUS_OK;
    ARRAY_RELEASE(&words);
    return status;
}

void site_stop(struct site *site)
{
    while (site->server_count > 0) {
        scratch_stop(&site->servers[--site->server_count]);
    }
}

struct name site_name_stream(struct site *site)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "s%" PRIu64, site->streams++);
    return name;
}

enum status site_usage(const struct site *site, struct usage *usage, struct error *error)
{
    *usage = (struct usage){0};
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < site->server_count; i++) {
        struct usage one = {0};
        status = usage_of_process(site->servers[i].pid, &one, error);
        usage->cpu_s += one.cpu_s;
        usage->resident_bytes += one.resident_bytes;
    }
    return status;
}

enum status site_wait_for_quiet(const struct site *site, struct error *error)
{
    struct usage before = {0};
    struct usage after = {0};
    enum status status = site_usage(site, &after, error);
    double end_s = steady_seconds() + QUIET_PATIENCE_S;
    do {
        before = after;
        sleep_until(steady_seconds() + QUIET_S);
        status = status == STATUS_OK ? load_check_signals(error) : status;
        status = status == STATUS_OK ? site_usage(site, &after, error) : status;
    } while (status == STATUS_OK && after.cpu_s - before.cpu_s > QUIET_SHARE * QUIET_S &&
             steady_seconds() < end_s);
    return status;
}

#include "tests/sim/settings.h"

#include <inttypes.h>

#include "proto/base/units.h"
#include "sequencer/sequencer.h"

struct settings settings_default(void)
{
    struct sequencer_settings delivery = SEQUENCER_SETTINGS_DEFAULT;
    return (struct settings){.segment_bytes = 64 * MIB,
                             .absence_ms = 60000,
                             .ack_timeout_ms = delivery.ack_timeout_ms,
                             .tries_max = delivery.tries_max,
                             .ids_max = 1000000,
                             .unit_queue_bytes = delivery.unit_queue_bytes,
                             .node_queue_bytes = delivery.node_queue_bytes,
                             .reconnect_ms = 60000,
                             .network_delay_ms = 2,
                             .disk_delay_ms = 2,
                             .replicas = 3,
                             .replace_ms = 60000};
}

static enum status choose(const char *text, const char *off, const char *on, uint64_t *is_on,
                          struct error *error)
{
    *is_on = strcmp(text, on) == 0;
    return *is_on || strcmp(text, off) == 0
               ? STATUS_OK
               : FAIL(error, STATUS_INVALID, "'%s' is neither %s nor %s", text, off, on);
}

static enum status parse_storage(const char *text, uint64_t *is_memory, struct error *error)
{
    return choose(text, "disk", "memory", is_memory, error);
}

static enum status parse_sync(const char *text, uint64_t *is_lazy, struct error *error)
{
    return choose(text, "always", "1s", is_lazy, error);
}

/* "bms,b,m" is three nodes, by the first letters of their roles. */
static enum status parse_nodes(struct settings *settings, const char *text, struct error *error)
{
    static const char letters[] = {
        [ROLE_BROKER] = 'b', [ROLE_MATCHER] = 'm', [ROLE_SEQUENCER] = 's'};
    settings->node_count = 1;
    for (const char *at = text; *at != '\0'; at++) {
        const char *letter = memchr(letters, *at, sizeof letters);
        if (letter != NULL) {
            settings->roles[settings->node_count - 1] |= ROLE_BIT(letter - letters);
        } else if (*at != ',' || settings->node_count++ == SIM_NODES_MAX) {
            return FAIL(error, STATUS_INVALID, "'%s' is not a list of nodes, such as bms,b,m",
                        text);
        }
    }
    return STATUS_OK;
}

enum status settings_set(struct settings *settings, const char *name, const char *value,
                         struct error *error)
{
    if (strcmp(name, "nodes") == 0) {
        return parse_nodes(settings, value, error);
    }
    if (strcmp(name, "driver") == 0) {
        settings->has_driver = true;
        return choose(value, "serve", "idle", &settings->is_quarantine_idle, error);
    }
    const struct {
        const char *name;
        enum status (*parse)(const char *text, uint64_t *value, struct error *error);
        uint64_t *value;
    } table[] = {
        {"storage", parse_storage, &settings->is_memory},
        {"sync", parse_sync, &settings->is_sync_lazy},
        {"retain-age", units_parse_duration, &settings->retain_ms},
        {"retain-size", units_parse_size, &settings->retain_bytes},
        {"segment-size", units_parse_size, &settings->segment_bytes},
        {"client-timeout", units_parse_duration, &settings->absence_ms},
        {"ack-timeout", units_parse_duration, &settings->ack_timeout_ms},
        {"max-tries", units_parse_count, &settings->tries_max},
        {"id-window", units_parse_count, &settings->ids_max},
        {"queue-size", units_parse_size, &settings->unit_queue_bytes},
        {"node-queue-size", units_parse_size, &settings->node_queue_bytes},
        {"reconnect-timeout", units_parse_duration, &settings->reconnect_ms},
        {"network-delay", units_parse_duration, &settings->network_delay_ms},
        {"disk-delay", units_parse_duration, &settings->disk_delay_ms},
        {"replicas", units_parse_count, &settings->replicas},
        {"matchers", units_parse_count, &settings->matchers},
        {"sequencers", units_parse_count, &settings->sequencers},
        {"replace-after", units_parse_duration, &settings->replace_ms},
        {"max-rate", units_parse_count, &settings->events_per_s_max},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) == 0) {
            return table[i].parse(value, table[i].value, error);
        }
    }
    return FAIL(error, STATUS_INVALID, "'%s' is not a setting", name);
}

void settings_note_terms(const struct settings *settings, struct stage *stage)
{
    bool has_several = settings->node_count > 0 || settings->has_driver;
    uint64_t hop_ms =
        (settings->network_delay_ms + settings->disk_delay_ms) * (has_several ? 3 : 1);

    /* A node that is back has to settle before its work returns, and each move is felt. */
    uint64_t settling_ms = has_several ? 12000 : 0;
    const struct {
        const char *name;
        uint64_t value;
    } terms[] = {
        {"memory", settings->is_memory},
        {"copies", settings->node_count > 1},
        {"sync-ms", settings->is_sync_lazy ? 1000 + 4 * settings->disk_delay_ms : 0},
        {"retain-ms", settings->retain_ms},
        {"retain-bytes", settings->retain_bytes},
        {"absence-ms", settings->absence_ms},
        {"reconnect-ms", settings->reconnect_ms},
        {"ack-timeout-ms", settings->ack_timeout_ms},
        {"tries", settings->tries_max},
        {"ids", settings->ids_max},
        /* A burst, or a backlog, takes a disk job for each small segment. */
        {"delay-ms", settings->events_per_s_max > 0 ? 0 : 100 + 100 * hop_ms},
        /* Dialling, greeting and an errand each wait a little, and resuming takes some hops. */
        {"recovery-ms", 500 + 20 * hop_ms + settling_ms},
    };
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        stage_note(stage, "-", "term %s %" PRIu64, terms[i].name, terms[i].value);
    }
}

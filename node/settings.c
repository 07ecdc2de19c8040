#include "node/settings.h"

#include <ctype.h>

#include "proto/base/units.h"

#define AT(member) offsetof(struct settings, member)
#define TIB ((uint64_t)1 << 40)

static const struct setting table[] = {
    {"listen", SETTING_ADDRESS, OWN, AT(listen), ADDRESS_DEFAULT, 0, 0,
     "Where clients and other nodes connect. Port 0 picks a free one"},
    {"http", SETTING_ADDRESS_OR_OFF, OWN, AT(http), "", 0, 0,
     "Where a broker serves HTTP, or off. By default 127.0.0.1:7312, if that is free"},
    {"http-cert", SETTING_PATH, OWN, AT(http_cert), "", 0, 0,
     "A certificate and its chain, in PEM. With it, HTTP is served over TLS"},
    {"http-key", SETTING_PATH, OWN, AT(http_key), "", 0, 0, "That certificate's private key"},
    {"http-behind-tls", SETTING_SWITCH, OWN, AT(http_behind_tls), "false", 0, 0,
     "A proxy does TLS, so tokens may come off loopback without it"},
    {"http-origins", SETTING_TEXT, OWN, AT(http_origins), "", 0, 0,
     "The other origins whose pages may call it, with commas between, or *"},
    {"http-hosts", SETTING_TEXT, OWN, AT(http_hosts), "", 0, 0,
     "More host names that it answers to when it has no tokens, or *"},
    {"http-timeout", SETTING_DURATION, OWN, AT(http_timeout_ms), "60s", 1000, DAY_MS,
     "How long HTTP waits for a request, for more of a body, or for a broker"},
    {"insecure", SETTING_SWITCH, INHERITED, AT(insecure), "false", 0, 0,
     "Listen off loopback without keys"},
    {"node-key", SETTING_PATH, INHERITED, AT(node_key), "", 0, 0,
     "The secret key that all nodes share. With it, every connection needs a key"},
    {"access", SETTING_PATH, INHERITED, AT(access), "", 0, 0,
     "The file that lists clients' keys and their rights"},
    {"data", SETTING_PATH, OWN, AT(data), "seula-data", 0, 0,
     "The data folder, made if there is none"},
    {"config", SETTING_PATH, OWN, AT(config), "", 0, 0,
     "A file of settings, one `name = value` a line"},
    {"role", SETTING_ROLES, OWN, AT(roles), "broker,matcher,sequencer", 0, 0,
     "What this node does. Anything less needs etcd, or a node to join"},
    {"etcd", SETTING_URLS, INHERITED, AT(etcd.urls), "", 0, 0,
     "The members of etcd. With it, the node is part of a cluster"},
    {"etcd-prefix", SETTING_TEXT, INHERITED, AT(etcd.prefix), "/seula/", 0, 0,
     "What the cluster's keys in etcd begin with"},
    {"etcd-ca", SETTING_PATH, INHERITED, AT(etcd.ca), "", 0, 0,
     "The authority that signed etcd's certificate, if not one of the system's"},
    {"etcd-cert", SETTING_PATH, INHERITED, AT(etcd.cert), "", 0, 0,
     "A certificate to show to etcd"},
    {"etcd-key", SETTING_PATH, INHERITED, AT(etcd.key), "", 0, 0, "That certificate's private key"},
    {"etcd-user", SETTING_TEXT, INHERITED, AT(etcd.user), "", 0, 0,
     "The user to log in to etcd as"},
    {"etcd-password-file", SETTING_PATH, INHERITED, AT(etcd.password_file), "", 0, 0,
     "A file whose first line is that user's password"},
    {"advertise", SETTING_ADDRESS, OWN, AT(advertise), "", 0, 0,
     "Where others reach this node, if not where it listens"},
    {"join", SETTING_ADDRESS, OWN, AT(join), "", 0, 0,
     "A node without etcd to work for, as a matcher or a sequencer"},
    {"name", SETTING_NAME, OWN, AT(name), "", 0, 0,
     "What the log, the status and a driver call this node"},
    {"log-format", SETTING_LOG_FORMAT, INHERITED, AT(log_format), "text", 0, 0,
     "How the log is written: text or json"},
    {"log-level", SETTING_LOG_LEVEL, INHERITED, AT(log_level), "info", 0, 0,
     "The mildest messages that are logged: info, warning or error"},
    {"replicas", SETTING_COUNT, OWN, AT(broker.replicas), "3", 1, REPLICAS_MAX,
     "How many brokers keep a stream, unless it has its own number"},
    {"replace-after", SETTING_DURATION, OWN, AT(broker.replace_ms), "60s", 1, 365 * DAY_MS,
     "How long a broker may be away before its copies are made elsewhere"},
    {"node-timeout", SETTING_DURATION, INHERITED, AT(node_timeout_ms), "1s", 100, 60000,
     "How long a node may be silent before it counts as gone"},
    {"drain-timeout", SETTING_DURATION, INHERITED, AT(drain_ms), "", 1, DAY_MS,
     "How long a stop may take: by default 30s in a cluster, and 3s alone"},
    {"storage", SETTING_STORAGE, OWN, AT(broker.storage), "disk", 0, 0,
     "Where new streams keep their events: disk or memory"},
    {"retain-age", SETTING_DURATION, OWN, AT(broker.retain_ms), "7d", 1, 36500 * DAY_MS,
     "How long a stream keeps events, unless it has its own limit"},
    {"retain-size", SETTING_SIZE, OWN, AT(broker.retain_bytes), "10GiB", 1, 1024 * TIB,
     "How much a stream on disk keeps, unless it has its own limit"},
    {"memory-retain", SETTING_SIZE, OWN, AT(broker.memory_retain_bytes), "256MiB", 0, TIB,
     "The same, for a stream in memory"},
    {"segment-size", SETTING_SIZE, OWN, AT(broker.segment_bytes), "64MiB", KIB, TIB,
     "The size at which a log goes on in a new file"},
    {"queue-size", SETTING_SIZE, INHERITED, AT(delivery.unit_queue_bytes), "32MiB", KIB, TIB,
     "How much may wait for one subscriber before it is served from the log"},
    {"queue-memory", SETTING_SIZE, INHERITED, AT(delivery.node_queue_bytes), "256MiB", KIB, TIB,
     "The same, for all subscribers together"},
    {"client-timeout", SETTING_DURATION, INHERITED, AT(broker.absence_ms), "60s", 1, DAY_MS,
     "How long a publisher, or a subscriber with no name, may be away"},
    {"ack-timeout", SETTING_DURATION, INHERITED, AT(delivery.ack_timeout_ms), "30s", 1, DAY_MS,
     "How long a group or a lockstep set waits for a member"},
    {"max-tries", SETTING_COUNT, INHERITED, AT(delivery.tries_max), "5", 1, 1000000000,
     "How often a group tries an event before it is a dead letter"},
    {"id-window", SETTING_COUNT, OWN, AT(broker.ids_max), "1000000", 1, 100000000,
     "How many of its latest events' ids a stream remembers"},
    {"max-event-size", SETTING_SIZE, INHERITED, AT(broker.limits.event_bytes), "1MiB", 1, 64 * MIB,
     "The largest event, as encoded, with its payload"},
    {"max-attributes", SETTING_COUNT, INHERITED, AT(broker.limits.event_attributes), "1024", 1,
     1 << 20, "The most attributes in an event. A list counts as one"},
    {"max-event-depth", SETTING_COUNT, INHERITED, AT(broker.limits.event_depth), "64", 1,
     EVENT_DEPTH_CEILING, "How deep an event may nest"},
    {"max-filter-size", SETTING_SIZE, INHERITED, AT(broker.limits.filter_bytes), "64KiB", 1,
     16 * MIB, "The longest filter"},
    {"max-filter-depth", SETTING_COUNT, INHERITED, AT(broker.limits.filter_depth), "128", 1,
     FILTER_DEPTH_CEILING, "How deep a filter may nest"},
    {"max-subscriptions", SETTING_COUNT, INHERITED, AT(broker.subscriptions_max), "10000000", 1,
     1000000000, "The most filters on one stream"},
    {"max-subscribers", SETTING_COUNT, INHERITED, AT(broker.subscribers_max), "100000", 1,
     100000000, "The most subscribers on one stream, connected or not"},
    {"max-streams", SETTING_COUNT, INHERITED, AT(broker.streams_max), "1000", 1, 1000000,
     "The most streams"},
    {"max-connections", SETTING_COUNT, INHERITED, AT(broker.connections_max), "10000", 1, 1000000,
     "The most clients at once"},
    {"max-rate", SETTING_COUNT, INHERITED, AT(events_per_s_max), "0", 0, 1000000000,
     "The most events a second for each matcher and sequencer; 0 is no limit"},
    {"driver", SETTING_DRIVER, OWN, AT(driver), "", 0, 0,
     "What starts nodes: thread, process, script or none. By default thread, and none with etcd"},
    {"driver-script", SETTING_PATH, OWN, AT(driver_script), "", 0, 0,
     "The program that starts, stops and lists nodes. It implies the driver script"},
    {"driver-timeout", SETTING_DURATION, OWN, AT(driver_timeout_ms), "2m", 100, DAY_MS,
     "How long one run of that program may take"},
};

static char spell_as_variable(char character)
{
    return (char)(character == '-' ? '_' : toupper((unsigned char)character));
}

bool setting_at(size_t place, struct setting *setting)
{
    if (place < COUNT_OF(table)) {
        *setting = table[place];
        return true;
    }
    const struct parameter *row = tuning_parameters;
    for (size_t i = COUNT_OF(table); i < place && row->name != NULL; i++) {
        row++;
    }
    *setting = (struct setting){row->name,  SETTING_TUNING, OWN,
                                AT(tuning), row->initial,   .help = row->help};
    return row->name != NULL;
}

bool setting_find(const char *name, struct setting *setting)
{
    for (size_t i = 0; setting_at(i, setting); i++) {
        if (setting_names_equal(name, setting->name)) {
            return true;
        }
    }
    return false;
}

struct variable_name setting_variable(const struct setting *setting)
{
    struct variable_name name;
    snprintf(name.text, sizeof name.text, "SEULA_%s", setting->name);
    for (char *at = name.text; *at != '\0'; at++) {
        *at = spell_as_variable(*at);
    }
    return name;
}

/* seulad's settings. One table defines each, and gives its flag, its key in a config file, its
 * SEULA_* variable, its help and its row in the manual. A flag beats a variable, which beats the
 * file. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "broker/broker.h"
#include "controller/driver.h"
#include "controller/tuning.h"
#include "node/etcd/members.h"
#include "node/say.h"
#include "sequencer/sequencer.h"

enum driver_kind {
    DRIVER_KIND_USUAL, /* Until settings_finish, if none was named. */
    DRIVER_KIND_THREAD,
    DRIVER_KIND_PROCESS,
    DRIVER_KIND_SCRIPT,
    DRIVER_KIND_NONE,
};

const char *driver_kind_name(enum driver_kind kind);

struct settings {
    struct address listen;
    struct address http; /* Its host is empty for "off". */
    bool is_http_named;
    char http_cert[PATH_MAX];
    char http_key[PATH_MAX];
    bool http_behind_tls;
    char http_origins[PATH_MAX];
    char http_hosts[PATH_MAX];
    uint64_t http_timeout_ms;
    char data[PATH_MAX];
    char config[PATH_MAX];
    bool insecure;
    char node_key[PATH_MAX];
    char access[PATH_MAX];
    unsigned roles;
    struct etcd_settings etcd;
    struct address advertise; /* Its host is empty for none. */
    struct address join;      /* The same. */
    char name[NODE_NAME_BYTES];
    enum log_format log_format;
    enum severity log_level;
    uint64_t node_timeout_ms;
    uint64_t drain_ms; /* 0 if it was not given. */
    struct broker_settings broker;
    struct sequencer_settings delivery;
    uint64_t events_per_s_max;
    enum driver_kind driver;
    char driver_script[PATH_MAX];
    uint64_t driver_timeout_ms;
    struct tuning tuning;
};

/* Whether it has no etcd. It may still have a parent, or a driver's nodes. */
static inline bool settings_are_alone(const struct settings *settings)
{
    return settings->etcd.urls[0] == '\0';
}

static inline bool settings_have_parent(const struct settings *settings)
{
    return settings->join.host[0] != '\0';
}

static inline bool is_wildcard(const struct address *address)
{
    return strspn(address->host, "0.:") == strlen(address->host);
}

/* Such a name is safe in a path, a log line and a command's arguments. */
bool is_node_name(struct bytes name);

/* Refuses settings that make no sense together, and fills in those that follow from others. */
MUST_USE enum status settings_finish(struct settings *settings, struct error *error);

/* Where others reach the node, once it listens. */
struct address settings_own_address(const struct settings *settings);

/* Refuses an address that others must dial and cannot. `listen` must have been resolved. */
MUST_USE enum status settings_check_own_address(const struct settings *settings,
                                                struct error *error);

uint64_t settings_drain_ms(const struct settings *settings);

#define DAY_MS UINT64_C(86400000)

enum setting_type {
    SETTING_ADDRESS,
    SETTING_ADDRESS_OR_OFF,
    SETTING_PATH,
    SETTING_TEXT,
    SETTING_URLS,
    SETTING_ROLES,
    SETTING_SWITCH,
    SETTING_STORAGE,
    SETTING_SIZE,
    SETTING_COUNT,
    SETTING_DURATION,
    SETTING_NAME,
    SETTING_DRIVER,
    SETTING_LOG_FORMAT,
    SETTING_LOG_LEVEL,
    SETTING_TUNING, /* It stands for a row of tuning_parameters. */
};

/* Whether the nodes that a driver starts get a setting's value too. */
enum heredity {
    OWN,
    INHERITED,
};

struct setting {
    const char *name;
    enum setting_type type;
    enum heredity heredity;
    size_t offset;
    const char *initial; /* Empty if it has no default. */
    uint64_t least;
    uint64_t most;
    const char *help;
};

/* Each is false if there is none. In a name, letter case does not matter, and _ stands for -. */
bool setting_at(size_t place, struct setting *setting);
bool setting_find(const char *name, struct setting *setting);

MUST_USE enum status setting_parse_switch(const char *value, bool *is_on, struct error *error);

MUST_USE enum status setting_apply(const struct setting *setting, const char *value,
                                   struct settings *settings, struct error *error);

/* Appends the value as setting_apply would take it, if it is inherited and there is one. */
bool setting_bequeath(const struct setting *setting, const struct settings *settings,
                      struct buffer *out);

struct variable_name {
    char text[64];
};

struct variable_name setting_variable(const struct setting *setting);

void settings_print_help(FILE *out);

/* The table as Markdown. */
void settings_print_reference(FILE *out);

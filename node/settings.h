/* seulad's settings. One table defines each, and gives its flag, its key in a config file, its
 * SEULA_* variable, its help and its row in the manual. A flag beats a variable, which beats the
 * file. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "broker/broker.h"
#include "node/etcd/members.h"
#include "sequencer/sequencer.h"

struct settings {
    struct address listen;
    struct address http; /* Its host is empty for "off". */
    char data[PATH_MAX];
    char config[PATH_MAX];
    bool insecure;
    char node_key[PATH_MAX];
    char access[PATH_MAX];
    unsigned roles;
    struct etcd_settings etcd;
    struct address advertise; /* Its host is empty for none. */
    uint64_t node_timeout_ms;
    uint64_t drain_ms; /* 0 if it was not given. */
    struct broker_settings broker;
    struct sequencer_settings delivery;
};

static inline bool settings_are_alone(const struct settings *settings)
{
    return settings->etcd.urls[0] == '\0';
}

/* Whether they make sense together. */
MUST_USE enum status settings_check(const struct settings *settings, struct error *error);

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
};

struct setting {
    const char *name;
    enum setting_type type;
    size_t offset;
    const char *initial; /* Empty if it has no default. */
    uint64_t least;
    uint64_t most;
    const char *help;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* NULL if there is none. Letter case does not matter, and _ stands for -. */
const struct setting *setting_find(const char *name);

MUST_USE enum status setting_apply(const struct setting *setting, const char *value,
                                   struct settings *settings, struct error *error);

struct variable_name {
    char text[64];
};

struct variable_name setting_variable(const struct setting *setting);

void settings_print_help(FILE *out);

/* The table as Markdown. */
void settings_print_reference(FILE *out);

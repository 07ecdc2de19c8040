/* What `seula-bench elastic` was asked to do. */
#pragma once

#include "controller/tuning.h"
#include "proto/formats/reader.h"

enum {
    CONTENDERS_MAX = 64,
    HOURS_A_DAY = 24
};

enum sample_choice {
    SAMPLE_AUTO,
    SAMPLE_AS_LIVE,
    SAMPLE_SECONDS,
};

enum output {
    OUTPUT_SCHEDULE,
    OUTPUT_PLOT,
    OUTPUT_REPORT,
    OUTPUT_COUNT,
};

/* One row of the report: a policy, with the settings that it runs under. */
struct contender {
    char label[PARAMETER_TEXT_BYTES];
    struct tuning tuning;
};

struct options {
    struct reader_options trace;
    const char *paths[OUTPUT_COUNT]; /* These and the server may be NULL. */
    const char *server;
    bool wants_json;
    bool wants_history;
    bool is_live;

    double node_rate;
    double scale;
    double promise_s;
    double interval_s;
    uint32_t reserved;
    uint32_t initial; /* 0 suits the first second. */
    uint32_t sample;  /* enum sample_choice */
    uint32_t layer;   /* enum layer */
    uint32_t subscribers;
    char startups_text[PARAMETER_TEXT_BYTES];
    double startups_s[HOURS_A_DAY]; /* If there is a text. */

    struct tuning common; /* What a contender has unless it says otherwise. It is not finished. */
    ARRAY(struct contender) contenders;
};

/* The rows for the fields from `node_rate` to `startups_text`. */
extern const struct parameter options_parameters[];

/* The strings stay those of `arguments`. Release the options whatever the result. */
MUST_USE enum status options_parse(struct options *options, int count, char **arguments,
                                   struct error *error);
void options_release(struct options *options);

/* The nodes to begin with, for so many events in the first second. */
uint32_t options_initial_size(const struct options *options, const struct tuning *tuning,
                              double rate);

/* Appends a line or two for each option. */
void options_describe(struct buffer *out);

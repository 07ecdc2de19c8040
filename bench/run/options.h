/* What `seula-bench run` was asked to do. */
#pragma once

#include "bench/common/flag.h"
#include "bench/run/seula_system.h"
#include "bench/workload/generate.h"
#include "proto/formats/reader.h"

struct run_options {
    struct plan plan;
    struct seula_settings seula;
    texts server_flags;
    bool wants_json;
    const char *plot;

    struct recipe recipe; /* Its name may also be a folder. */
    texts filters;
    const char *filter_file;
    const char *event_file;

    /* How to read the events, as given, and then as one. */
    const char *format, *encoding, *delimiter, *decimal, *header_row;
    texts null_words, text_columns;
    struct reader_options reading;
};

extern const struct flag run_flags[];

/* Release it after a failure too. */
MUST_USE enum status run_options_parse(struct run_options *options, int count, char **arguments,
                                       struct error *error);
void run_options_release(struct run_options *options);

/* Fills a zeroed workload, which is to be released whatever the result. */
MUST_USE enum status run_options_load(const struct run_options *options, struct workload *workload,
                                      struct error *error);

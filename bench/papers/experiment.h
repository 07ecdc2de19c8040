/* The experiments of the ESCC paper. To add one, declare it here and list it in papers.c. */
#pragma once

#include "bench/common/flag.h"
#include "bench/papers/sheet.h"

struct setup {
    uint64_t matchers;
    uint64_t filters;
    uint64_t events;
    texts workloads;
    uint64_t step_ms;
    const char *policy;

    const char *folder;
    bool wants_json;
    bool shows_log;
};

struct experiment {
    const char *name;
    const struct layout *layout;
    /* Whatever it has put in the sheet is reported, after a failure too. */
    enum status (*run)(const struct setup *setup, struct sheet *sheet, struct error *error);
};

extern const struct experiment matchers_experiment, skew_experiment, linear_experiment,
    sudden_experiment, failures_experiment;

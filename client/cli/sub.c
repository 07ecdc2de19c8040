/* seula sub */
#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "client/cli/clock.h"
#include "client/cli/filters.h"
#include "client/cli/interrupt.h"
#include "client/cli/ledger.h"
#include "client/cli/near_miss.h"
#include "client/cli/printer.h"
#include "client/cli/report.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

enum {
    EVENTS_PER_ROUND = 256, /* Between looks at the clock. */
    STOP_GRACE_S = 2
};

#define NEAR_MISS_EVERY_S 1.0

struct sub {
    struct remote remote;
    seula_subscriber *subscriber;
    int ready_fd;
    struct printer printer;
    struct ledger ledger;
    struct near_miss near_miss;
    double near_miss_due_s;
    uint64_t near_miss_position; /* The subscriber's, at the last check. */

    uint64_t wanted_count;
    const char *timeout; /* As it was given, or NULL. */
    uint64_t timeout_ms;
    double deadline_s;

    uint64_t count;
    bool had_gap;
};

/* The library would refuse these too, but only once connected, and not in terms of flags. */
static enum status check_kind(const struct arguments *arguments, struct error *error)
{
    bool is_group = arguments_has(arguments, "group");
    if (is_group && !arguments_has(arguments, "name")) {
        return FAIL(error, STATUS_INVALID, "--group needs --name, which its members share");
    }
    if (!is_group && arguments_has(arguments, "key")) {
        return FAIL(error, STATUS_INVALID, "--key needs --group");
    }
    if (is_group && arguments_has(arguments, "lockstep")) {
        return FAIL(error, STATUS_INVALID, "a --group cannot be in a --lockstep set");
    }
    return STATUS_OK;
}

static enum status read_flags(struct sub *sub, const struct arguments *arguments,
                              struct error *error)
{
    const char *count = arguments_value(arguments, "count");
    sub->wanted_count = UINT64_MAX;
    if (count != NULL && units_parse_count(count, &sub->wanted_count, error) != STATUS_OK) {
        error_prefix(error, "--count: ");
        return STATUS_INVALID;
    }
    sub->timeout = arguments_value(arguments, "timeout");
    if (sub->timeout != NULL &&
        units_parse_duration(sub->timeout, &sub->timeout_ms, error) != STATUS_OK) {
        error_prefix(error, "--timeout: ");
        return STATUS_INVALID;
    }
    enum status status = check_kind(arguments, error);
    return status == STATUS_OK ? printer_prepare(&sub->printer, arguments, error) : status;
}

static enum status open_subscriber(struct sub *sub, const char *stream,
                                   const struct filters *filters, struct error *error)
{
    struct remote *remote = &sub->remote;
    seula_status result = seula_options_set(remote->options, "if-exists",
                                            filters->is_default ? "keep" : "swap", remote->error);
    if (result == SEULA_OK) {
        result = seula_subscriber_open(remote->client, stream, filters->texts.items,
                                       filters->texts.count, remote->options, &sub->subscriber,
                                       remote->error);
    }
    if (result == SEULA_OK) {
        result = seula_subscriber_fd(sub->subscriber, &sub->ready_fd, remote->error);
    }
    enum status status = remote_check(remote, result, error);

    /* If it is one filter that is past this server's limits, find its file and line. */
    struct limits limits;
    if (status == STATUS_LIMIT && remote_limits(remote, &limits, NULL) == STATUS_OK &&
        filters_check(filters, &limits, NULL, error) != STATUS_OK) {
        return STATUS_INVALID;
    }
    return status;
}

/* The subscriber's own position will not do for a replay, which may be over already. */
static uint64_t first_position(const struct sub *sub, const struct arguments *arguments)
{
    const char *from = arguments_value(arguments, "from");
    if (from == NULL || strcasecmp(from, "now") == 0) {
        return seula_subscriber_position(sub->subscriber);
    }
    uint64_t position = 0;
    return units_parse_count(from, &position, NULL) == STATUS_OK ? position : 0;
}

static void announce(const struct arguments *arguments, const struct filters *filters)
{
    const char *stream = arguments->words.items[0];
    const char *name = arguments_value(arguments, "name");
    size_t count = filters->texts.count;
    if (name == NULL) {
        report("subscribed to %s with %zu filter%s", stream, count, plural(count));
    } else if (filters->is_default) {
        report("subscribed to %s as %s", stream, name);
    } else {
        report("subscribed to %s as %s with %zu filter%s", stream, name, count, plural(count));
    }
}

/* Events that lack a group's key are in no order, so a misspelt one earns the same warning. */
static void watch_key(struct sub *sub, const char *key)
{
    struct buffer text = {0};
    struct filter *filter;
    buffer_print(&text, "\"%s\" IS NOT NULL", key);
    if (filter_parse(buffer_bytes(&text), &LIMITS_CEILING, &filter, NULL) == STATUS_OK) {
        MUST(advice_add_filter(sub->near_miss.advice, filter) == STATUS_OK);
        filter_free(filter);
    }
    buffer_release(&text);
}

static enum status subscribe(struct sub *sub, const struct arguments *arguments,
                             struct error *error)
{
    const char *stream = arguments->words.items[0];
    sub->near_miss = (struct near_miss){.advice = must_have(advice_new()), .stream = stream};
    if (arguments_has(arguments, "key")) {
        watch_key(sub, arguments_value(arguments, "key"));
    }
    struct filters filters = {0};
    enum status status = filters_gather(&filters, arguments, error);
    if (status == STATUS_OK) {
        status = filters_check(&filters, &LIMITS_CEILING, sub->near_miss.advice, error);
    }
    if (status == STATUS_OK) {
        report_stage("sending the filters to the server");
        status = remote_open(&sub->remote, arguments, error);
    }
    if (status == STATUS_OK) {
        status = open_subscriber(sub, stream, &filters, error);
    }
    if (status == STATUS_OK) {
        sub->near_miss.since = sub->near_miss_position = first_position(sub, arguments);
        interrupt_catch(STOP_GRACE_S);
        ledger_open(&sub->ledger, &sub->remote, sub->subscriber, arguments);
        announce(arguments, &filters);
    }
    filters_release(&filters);
    return status;
}

static void acknowledge_if_written(struct sub *sub)
{
    if (printer_is_drained(&sub->printer)) {
        ledger_acknowledge(&sub->ledger);
    }
}

/* Takes some of the events that are waiting, and sets `*is_idle` if that was all of them. */
static enum status take_round(struct sub *sub, bool *is_idle, struct error *error)
{
    struct remote *remote = &sub->remote;
    enum status status = STATUS_OK;
    for (int i = 0; status == STATUS_OK && !*is_idle && i < EVENTS_PER_ROUND; i++) {
        if (sub->count == sub->wanted_count) {
            return STATUS_END;
        }
        seula_status result = seula_next(sub->subscriber, remote->event, 0, remote->error);
        if (result == SEULA_OK) {
            sub->count++;
            ledger_note(&sub->ledger, remote->event);
            status = printer_add(&sub->printer, remote->event, error);
        } else if (result == SEULA_TIMEOUT) {
            *is_idle = true;
            status = printer_pause(&sub->printer, error);
        } else if (result == SEULA_GAP) {
            sub->had_gap = true;
            report_warning(NULL, seula_error_message(remote->error));
        } else {
            status = remote_check(remote, result, error);
        }
        acknowledge_if_written(sub);
    }
    return status;
}

/* A stream on which nothing happens is not asked about. */
static void check_near_miss_if_due(struct sub *sub, double now_s)
{
    if (now_s < sub->near_miss_due_s) {
        return;
    }
    sub->near_miss_due_s = now_s + NEAR_MISS_EVERY_S;
    uint64_t position = seula_subscriber_position(sub->subscriber);
    if (position != sub->near_miss_position) {
        sub->near_miss_position = position;
        near_miss_check(&sub->near_miss, &sub->remote);
    }
}

/* STATUS_END is every clean ending. */
static enum status receive(struct sub *sub, struct error *error)
{
    double now_s = clock_now_s();
    sub->deadline_s = sub->timeout != NULL ? now_s + (double)sub->timeout_ms * 1e-3 : INFINITY;
    sub->near_miss_due_s = now_s + NEAR_MISS_EVERY_S;
    while (!interrupt_is_pending()) {
        bool is_idle = false;
        enum status status = take_round(sub, &is_idle, error);
        if (status != STATUS_OK) {
            return status;
        }
        now_s = clock_now_s();
        if (now_s >= sub->deadline_s && sub->count < sub->wanted_count) {
            return FAIL(error, STATUS_TIMEOUT, "--timeout %s passed, after %" PRIu64 " event%s",
                        sub->timeout, sub->count, plural(sub->count));
        }
        check_near_miss_if_due(sub, now_s);
        double wait_s = fmin(sub->deadline_s, sub->near_miss_due_s) - now_s;
        if (is_idle &&
            interrupt_wait(sub->ready_fd, STDOUT_FILENO, wait_s) == WOKEN_BY_CLOSED_OUTPUT) {
            break;
        }
    }
    return STATUS_END;
}

/* Writes what is left, whatever ended the receiving, and gives the outcome. */
static enum status finish(struct sub *sub, enum status ending, struct error *error)
{
    enum status flushed = printer_flush(&sub->printer, error);
    interrupt_end_grace();
    acknowledge_if_written(sub);
    if (flushed != STATUS_OK && flushed != STATUS_END) {
        return flushed;
    }
    if (ending != STATUS_END && ending != STATUS_TIMEOUT) {
        return ending;
    }
    struct error doubt;
    if (ledger_store(&sub->ledger, sub->deadline_s, &doubt) != STATUS_OK) {
        if (ending != STATUS_TIMEOUT) {
            return FAIL(error, doubt.status, "%s", doubt.message);
        }
        report_warning(NULL, doubt.message);
    } else if (sub->count < sub->wanted_count && !interrupt_is_pending()) {
        near_miss_check(&sub->near_miss, &sub->remote);
    }
    return sub->had_gap ? FAIL(error, STATUS_GAP, "the output has a gap") : ending;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct sub sub = {0};
    enum status status = read_flags(&sub, arguments, &error);
    if (status == STATUS_OK) {
        status = subscribe(&sub, arguments, &error);
    }
    if (status == STATUS_OK) {
        status = finish(&sub, receive(&sub, &error), &error);
    }
    remote_close(&sub.remote);
    near_miss_release(&sub.near_miss);
    printer_release(&sub.printer);
    ledger_release(&sub.ledger);
    return report_outcome(status, &error);
}

static const struct flag flags[] = {
    {"filters", "FILE", "Read more filters, one a line; - is stdin; may be repeated"},
    {"name", "NAME", "Have the server keep its filters and its place, under this name"},
    {"group", NULL, "Share the events of --name with the other processes that give this"},
    {"key", "ATTRIBUTE", "In a group, keep events with the same value there in order"},
    {"lockstep", "SET", "Handle events in step with the other members of this set"},
    {"from", "WHERE", "now (default), start, a position, a time, or how long ago, such as 15m"},
    {"until-end", NULL, "Stop at the end that the stream has now"},
    {"count", "N", "Stop after N events"},
    {"timeout", "TIME", "Stop this long after subscribing, such as 5s, and exit with 3"},
    {"meta", NULL, "Add each event's position, and the filters that it matched"},
    {"format", "FORMAT", "jsonl (default) or csv"},
    {"columns", "PATH,...", "The columns of csv (default: those of the first events)"},
    {0},
};

const struct command sub_command = {
    .name = "sub",
    .words = "STREAM [FILTER...]",
    .words_min = 1,
    .words_max = WORDS_UNLIMITED,
    .summary = "Write the events that match any of the filters",
    .details =
        "A filter is an SQL condition. With none, every event matches.\n"
        "Once the filters are live, a line on stderr says 'subscribed'.\n"
        "With --name it goes on where it left off, and with no filter keeps those it had.\n\n"
        "  seula sub quakes \"mag >= 4.5 AND type <> 'explosion'\"\n"
        "  seula sub quakes --from start --until-end --format csv\n"
        "  seula sub orders --name billing --group --key customer\n",
    .flags = {flags},
    .run = run,
};

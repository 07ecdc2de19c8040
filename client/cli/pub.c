/* seula pub */
#include <inttypes.h>
#include <math.h>

#include "client/cli/clock.h"
#include "client/cli/input.h"
#include "client/cli/interrupt.h"
#include "client/cli/remote.h"
#include "client/cli/report.h"
#include "proto/base/number.h"

enum {
    WAIT_MS = 100,      /* The library's waits are this short, so that an interrupt is seen. */
    LAST_WAIT_MS = 2000 /* For what was queued before an interrupt. */
};

/* How far --rate makes up for lost time. A pipe that was silent earns no burst. */
#define CATCH_UP_S 0.05

struct pub {
    struct input input;
    struct remote remote;
    seula_publisher *publisher;
    double interval_s; /* Between events, or 0. */
    double due_s;      /* When the next one may go. */
    double started_s;
};

static enum status read_rate(struct pub *pub, const char *text, struct error *error)
{
    double rate = INFINITY;
    if (text != NULL && !(number_parse_double(bytes_from_text(text), &rate) && rate > 0)) {
        return FAIL(error, STATUS_INVALID,
                    "--rate: '%s' is not a number of events a second, such as 1000 or 0.5", text);
    }
    pub->interval_s = 1 / rate;
    return STATUS_OK;
}

static void show_progress(const struct pub *pub)
{
    uint64_t count = seula_publisher_acknowledged(pub->publisher);
    double rate = (double)count / (clock_now_s() - pub->started_s);
    if (pub->input.total_bytes > 0) {
        report_progress("%" PRIu64 " events, %.0f a second, %" PRIu64 "%%", count, rate,
                        100 * pub->input.read_bytes / pub->input.total_bytes);
    } else if (!pub->input.is_typed) {
        report_progress("%" PRIu64 " events, %.0f a second", count, rate);
    }
}

/* Shows progress, and fails after an interrupt or once the server has failed. */
static enum status look_up(void *context, struct error *error)
{
    struct pub *pub = context;
    show_progress(pub);
    if (interrupt_is_pending()) {
        return FAIL(error, STATUS_UNCONFIRMED, "interrupted");
    }
    seula_status result = seula_flush(pub->publisher, 0, pub->remote.error);
    return result == SEULA_TIMEOUT ? STATUS_OK : remote_check(&pub->remote, result, error);
}

static enum status wait_for_turn(struct pub *pub, struct error *error)
{
    enum status status = STATUS_OK;
    double now_s = clock_now_s();
    while (status == STATUS_OK && now_s < pub->due_s) {
        interrupt_wait(-1, -1, fmin(pub->due_s - now_s, WAIT_MS * 1e-3));
        status = look_up(pub, error);
        now_s = clock_now_s();
    }
    pub->due_s = fmax(pub->due_s, now_s - CATCH_UP_S) + pub->interval_s;
    return status;
}

static enum status publish(void *context, const struct event *event, struct error *error)
{
    struct pub *pub = context;
    struct remote *remote = &pub->remote;
    struct bytes names = names_encoded(event->names);
    seula_status result =
        seula_event_from_wire(remote->event, names.data, names.size, event->encoded.data,
                              event->encoded.size, remote->error);
    enum status status = remote_check(remote, result, error);
    if (status == STATUS_OK && pub->interval_s > 0) {
        status = wait_for_turn(pub, error);
    }
    while (status == STATUS_OK) {
        result = seula_publish(pub->publisher, remote->event, WAIT_MS, remote->error);
        if (result != SEULA_TIMEOUT) {
            return remote_check(remote, result, error);
        }
        status = look_up(pub, error);
    }
    return status;
}

static enum status flush(struct pub *pub, struct error *error)
{
    for (;;) {
        bool is_last_wait = interrupt_is_pending();
        seula_status result =
            seula_flush(pub->publisher, is_last_wait ? LAST_WAIT_MS : WAIT_MS, pub->remote.error);
        if (result != SEULA_TIMEOUT) {
            return remote_check(&pub->remote, result, error);
        }
        if (is_last_wait) {
            return FAIL(error, STATUS_UNCONFIRMED,
                        "interrupted; later events than those acknowledged may be stored too");
        }
        show_progress(pub);
    }
}

/* What came before a bad row is flushed too, so that the count says where to go on from. */
static enum status publish_input(struct pub *pub, const struct limits *limits, struct error *error)
{
    interrupt_catch(0);
    pub->started_s = pub->due_s = clock_now_s();
    enum status status =
        input_read(&pub->input, limits, &(struct input_sink){pub, publish, look_up}, error);
    if (status == STATUS_INVALID) {
        struct error later;
        if (flush(pub, &later) != STATUS_OK) {
            report("%s", later.message);
        }
        return status;
    }
    enum status flushed = flush(pub, error);
    return flushed != STATUS_OK ? flushed : status;
}

static enum status open_publisher(struct pub *pub, const struct arguments *arguments,
                                  struct limits *limits, struct error *error)
{
    struct remote *remote = &pub->remote;
    enum status status = remote_open(remote, arguments, error);
    if (status == STATUS_OK) {
        status = remote_limits(remote, limits, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    seula_status result = seula_publisher_open(remote->client, arguments->words.items[0],
                                               remote->options, &pub->publisher, remote->error);
    return remote_check(remote, result, error);
}

static void report_counts(const struct pub *pub, bool drops_repeats)
{
    uint64_t count = seula_publisher_acknowledged(pub->publisher);
    uint64_t repeats = seula_publisher_repeats(pub->publisher);
    if (drops_repeats) {
        report("%" PRIu64 " event%s acknowledged: %" PRIu64 " new, %" PRIu64 " repeat%s dropped",
               count, plural(count), count - MIN(repeats, count), repeats, plural(repeats));
    } else {
        report("%" PRIu64 " event%s acknowledged", count, plural(count));
    }
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct limits limits;
    struct pub pub = {0};
    enum status status = read_rate(&pub, arguments_value(arguments, "rate"), &error);
    if (status == STATUS_OK) {
        status = input_prepare(&pub.input, arguments, &error);
    }
    if (status == STATUS_OK) {
        status = open_publisher(&pub, arguments, &limits, &error);
    }
    if (status == STATUS_OK) {
        status = publish_input(&pub, &limits, &error);
    }
    report_counts(&pub, arguments_has(arguments, "id"));
    remote_close(&pub.remote);
    input_release(&pub.input);
    return report_outcome(status, &error);
}

static const struct flag flags[] = {
    {"rate", "N", "Publish at most N events a second"},
    {"id", "ATTRIBUTE", "Drop an event if a recent one had the same value there"},
    {0},
};

const struct command pub_command = {
    .name = "pub",
    .words = "STREAM [FILE...]",
    .words_min = 1,
    .words_max = WORDS_UNLIMITED,
    .summary = "Publish events from CSV, TSV, JSON or GeoJSON",
    .details = "With no FILE, or with -, it reads stdin and publishes as the events arrive.\n"
               "It exits with 0 only when every event is acknowledged.\n\n"
               "  seula pub quakes all_month.csv\n"
               "  echo '{\"mag\": 5.1}' | seula pub quakes\n",
    .flags = {flags, input_flags},
    .run = run,
};

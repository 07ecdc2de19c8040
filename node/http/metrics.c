#include "node/http/metrics.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/core/exchange.h"
#include "node/disk/clock.h"
#include "node/http/answer.h"
#include "node/http/endpoints.h"
#include "proto/base/footprint.h"
#include "proto/base/must.h"
#include "proto/metrics/exposition.h"

struct answer_count {
    const struct endpoint *endpoint; /* NULL for a request that fits none. */
    unsigned code;
    uint64_t count;
};

void metrics_count_answer(const struct call *call)
{
    struct http_counts *counts = &call->frontend->counts;
    for (size_t i = 0; i < counts->answers.count; i++) {
        struct answer_count *answer = &counts->answers.items[i];
        if (answer->endpoint == call->endpoint && answer->code == call->code) {
            answer->count++;
            return;
        }
    }
    MUST(ARRAY_PUSH(&counts->answers, (struct answer_count){call->endpoint, call->code, 1}));
}

static void expose_http(const struct frontend *frontend, struct exposition *out)
{
    for (size_t i = 0; i < frontend->counts.answers.count; i++) {
        const struct answer_count *answer = &frontend->counts.answers.items[i];
        const struct endpoint *endpoint = answer->endpoint;
        char code[16];
        snprintf(code, sizeof code, "%u", answer->code);
        expose_count(out, METRIC("seula_http_requests_total", "HTTP requests that were answered."),
                     LABELS("method", endpoint != NULL ? endpoint->method : "other", "route",
                            endpoint != NULL ? endpoint->path : "other", "code", code),
                     answer->count);
    }
    expose_count(out,
                 METRIC("seula_http_requests_in_flight", "Those under way, with event streams."),
                 NULL, frontend->calls.count);
}

/* This and the next add nothing if the process is out of descriptors. */
static void expose_memory(struct exposition *out)
{
    struct footprint footprint = footprint_of(getpid());
    if (footprint.virtual_bytes > 0) {
        expose_count(out, METRIC("process_virtual_memory_bytes", "Virtual memory."), NULL,
                     footprint.virtual_bytes);
        expose_count(out, METRIC("process_resident_memory_bytes", "Resident memory."), NULL,
                     footprint.resident_bytes);
    }
}

static void expose_descriptors(struct exposition *out)
{
    DIR *folder = opendir("/proc/self/fd");
    uint64_t count = 0;
    if (folder == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    expose_count(out, METRIC("process_open_fds", "Open file descriptors."), NULL, count - 1);
}

static void expose_process(const struct frontend *frontend, struct exposition *out)
{
    struct rlimit files;
    MUST(getrlimit(RLIMIT_NOFILE, &files) == 0);
    expose_count(out, METRIC("seula_build_info", "Always 1. The label has the version."),
                 LABELS("version", SEULA_BUILD_VERSION), 1);
    expose(out, METRIC("process_start_time_seconds", "When it started, in Unix time."), NULL,
           (double)frontend->counts.started_unix_ns / 1e9);
    expose(out, METRIC("process_cpu_seconds_total", "User and system processor time."), NULL,
           (double)read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9);
    expose_memory(out);
    expose_descriptors(out);
    expose_count(out, METRIC("process_max_fds", "The most file descriptors that it may open."),
                 NULL, files.rlim_cur);
}

static void advance(struct call *call)
{
    const struct exchange *exchange = call->state;
    if (call->response != NULL || !exchange_is_settled(exchange)) {
        return;
    }
    if (!exchange->is_answered) {
        call_fail(call, &exchange->failure);
        return;
    }
    struct exposition own = {0};
    struct buffer text = {0};
    expose_process(call->frontend, &own);
    expose_http(call->frontend, &own);
    buffer_append_text(&text, exchange->json);
    exposition_write(&own, &text);
    call_answer(call, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", buffer_bytes(&text));
    buffer_release(&text);
    exposition_release(&own);
}

static void release(void *exchange)
{
    exchange_release(exchange);
    free(exchange);
}

/* Any broker would do for another request, but this one's counters must all be from one. */
void metrics_serve(struct call *call)
{
    static const struct task task = {.advance = advance, .release = release};
    struct uplink *uplink = &call->frontend->uplink;
    call->task = &task;
    call->state = must_allocate(sizeof(struct exchange));
    exchange_begin_at(
        call->state, &uplink->session, uplink->seed.text,
        ENVELOPE(REQUEST, Request, request, .command = bytes_to_wire(bytes_from_text("metrics"))),
        call_watcher(call));
}

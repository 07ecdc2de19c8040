#include "node/etcd/gateway.h"

#include "proto/base/must.h"
#include "proto/formats/text.h"

enum {
    PROBE_S = 2,
    CAUSE_BYTES_MAX = 300
};

static size_t collect(char *data, size_t size, size_t count, void *self)
{
    struct call *call = self;
    buffer_append(&call->received, bytes_of(data, size * count));
    MUST(!call->received.failed);
    return size * count;
}

/* libcurl sends a request again if its old connection dies, and a change that was made the first
 * time would then be reported as refused. */
static int send_once(void *self, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote;
    (void)local;
    (void)remote_port;
    (void)local_port;
    struct call *call = self;
    bool was_sent = call->is_sent;
    call->is_sent = true;
    return was_sent ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void set_connection(CURL *easy, const struct etcd_settings *settings)
{
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_NODELAY, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, (long)PROBE_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, (long)PROBE_S);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Or ending a call waits for the thread that is looking its host up. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (settings->ca[0] != '\0') {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->ca);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (settings->cert[0] != '\0') {
        curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->cert);
        curl_easy_setopt(easy, CURLOPT_SSLKEY, settings->key);
    }
}

static void add_header(struct call *call, const char *header)
{
    call->headers = must_have(curl_slist_append(call->headers, header));
}

static void prepare(struct gateway *gateway, struct call *call, const char *path, json_t *request,
                    long timeout_ms)
{
    MUST(call->easy == NULL);
    CURL *easy = call->easy = must_have(curl_easy_init());
    set_connection(easy, gateway->settings);

    struct buffer text = {0};
    buffer_print(&text, "%s/v3/%s", gateway->url, path);
    curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&text));
    add_header(call, "Content-Type: application/json");
    add_header(call, "Expect:");
    add_header(call, "Grpc-Metadata-hasleader: true"); /* Or a watch outlives the quorum. */
    if (gateway->token != NULL) {
        buffer_clear(&text);
        buffer_print(&text, "Authorization: %s", gateway->token);
        add_header(call, buffer_text(&text));
    }
    buffer_release(&text);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);

    char *body = must_have(json_dumps(request, JSON_COMPACT));
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    free(body);
    json_decref(request);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, timeout_ms);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->problem);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, send_once);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, call);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
}

static void end_call(struct gateway *gateway, struct call *call)
{
    if (call->easy != NULL) {
        curl_multi_remove_handle(gateway->transfers.multi, call->easy);
        curl_easy_cleanup(call->easy);
        curl_slist_free_all(call->headers);
        buffer_release(&call->received);
        *call = (struct call){0};
    }
}

void gateway_cancel(struct gateway *gateway)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        end_call(gateway, &gateway->calls[lane]);
    }
}

void gateway_post(struct gateway *gateway, enum lane lane, const char *path, json_t *request,
                  long timeout_ms, reply_handler *handle)
{
    struct call *call = &gateway->calls[lane];
    prepare(gateway, call, path, request, timeout_ms);
    call->handle = handle;
    MUST(curl_multi_add_handle(gateway->transfers.multi, call->easy) == CURLM_OK);
}

void gateway_post_last(struct gateway *gateway, const char *path, json_t *request, long timeout_ms)
{
    gateway_cancel(gateway);
    prepare(gateway, &gateway->calls[LANE_SESSION], path, request, timeout_ms);
    curl_easy_perform(gateway->calls[LANE_SESSION].easy);
    gateway_cancel(gateway);
}

/* By its words, as etcd's own client does: a watch that is cancelled has no code. */
static enum trouble judge_words(const char *cause)
{
    static const struct {
        const char *words;
        enum trouble trouble;
    } known[] = {{"auth token", TROUBLE_STALE},      {"revision of auth store", TROUBLE_STALE},
                 {"lease not found", TROUBLE_STALE}, {"compacted", TROUBLE_STALE},
                 {"leader", TROUBLE_ABSENT},         {"timed out", TROUBLE_ABSENT},
                 {"transport", TROUBLE_ABSENT},      {"stopped", TROUBLE_ABSENT},
                 {"closing", TROUBLE_ABSENT},        {"canceled", TROUBLE_ABSENT}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strstr(cause, known[i].words) != NULL) {
            return known[i].trouble;
        }
    }
    return TROUBLE_REFUSED;
}

static enum trouble judge_code(CURLcode code)
{
    switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
        return TROUBLE_SLOW;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return TROUBLE_REFUSED;
    default:
        return TROUBLE_ABSENT;
    }
}

/* A call that streams wraps each reply in "result", and its failure in "error". */
static void deliver(struct gateway *gateway, reply_handler *handle, struct bytes text)
{
    json_t *whole = json_loadb((const char *)text.data, text.size, 0, NULL);
    const json_t *result = json_object_get(whole, "result");
    const json_t *reply = result != NULL ? result : whole;
    const json_t *failure = json_object_get(whole, "error");
    const char *cause = field_text(json_is_object(failure) ? failure : whole, "message");
    if (field_is_true(reply, "canceled")) {
        cause = field_number(reply, "compact_revision") != 0 ? "the watch was compacted"
                                                             : field_text(reply, "cancel_reason");
    } else if (json_object_get(reply, "header") != NULL) {
        handle(gateway->owner, reply);
        json_decref(whole);
        return;
    }
    struct bytes shown = cause[0] != '\0' ? bytes_from_text(cause) : text_take_line(&text);
    char copy[CAUSE_BYTES_MAX];
    snprintf(copy, sizeof copy, "%.*s", BYTES_PRINT(shown));
    json_decref(whole);
    gateway->failed(gateway->owner, judge_words(copy), copy);
}

static void finish(struct gateway *gateway, struct call *call, CURLcode code)
{
    struct call ended = *call;
    call->received = (struct buffer){0};
    end_call(gateway, call);
    if (code != CURLE_OK) {
        gateway->failed(gateway->owner, judge_code(code),
                        ended.problem[0] != '\0' ? ended.problem : curl_easy_strerror(code));
    } else if (call == &gateway->calls[LANE_WATCH] || ended.received.size == 0) {
        gateway->failed(gateway->owner, TROUBLE_ABSENT, "it ended the call");
    } else {
        deliver(gateway, ended.handle, buffer_bytes(&ended.received));
    }
    buffer_release(&ended.received);
}

static void deliver_lines(struct gateway *gateway, struct call *call)
{
    struct buffer lines = call->received;
    const uint8_t *last = lines.size == 0 ? NULL : memrchr(lines.data, '\n', lines.size);
    if (last == NULL) {
        return;
    }
    struct bytes rest = bytes_of(lines.data, (size_t)(last + 1 - lines.data));
    call->received = (struct buffer){0};
    buffer_append(&call->received, bytes_after(buffer_bytes(&lines), rest.size));
    while (rest.size > 0 && call->easy != NULL) {
        deliver(gateway, call->handle, text_take_line(&rest));
    }
    buffer_release(&lines);
}

static void take_replies(void *self)
{
    struct gateway *gateway = self;
    deliver_lines(gateway, &gateway->calls[LANE_WATCH]);
    int left;
    for (CURLMsg *done; (done = curl_multi_info_read(gateway->transfers.multi, &left)) != NULL;) {
        void *call;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &call);
        finish(gateway, call, done->data.result);
    }
}

void gateway_open(struct gateway *gateway, struct ev_loop *loop)
{
    gateway->transfers = (struct transfers){.loop = loop, .moved = take_replies, .owner = gateway};
    transfers_open(&gateway->transfers);
    /* The default falls with the number of calls that are out, and would close idle lanes. */
    curl_multi_setopt(gateway->transfers.multi, CURLMOPT_MAXCONNECTS, 2L * LANE_COUNT);
}

void gateway_close(struct gateway *gateway)
{
    gateway_cancel(gateway);
    transfers_close(&gateway->transfers);
    free(gateway->token);
}

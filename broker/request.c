#include "broker/request.h"

#include "broker/report.h"
#include "broker/retention.h"
#include "broker/stream.h"
#include "broker/survey.h"
#include "broker/waiter.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"

struct request {
    struct link *link;
    struct roster *roster;
    struct roster_place place;
};

struct call {
    struct broker *broker;
    struct link *link;
    struct bytes name;
    const Wire__Settings *settings;
    uint64_t since;
    struct bytes subscriber;
};

void request_answer(struct link *link, char *json)
{
    link_send(link, ENVELOPE(ANSWER, Answer, answer, .json = bytes_to_wire(bytes_from_text(json))));
    link_close(link, NULL);
    free(json);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct request *request = owner;
    roster_leave(request->roster, &request->place);
    free(request);
}

static void wait_in(struct roster *roster, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    struct request *request = must_allocate(sizeof *request);
    *request = (struct request){.link = link, .roster = roster};
    roster_join(roster, &request->place, request);
    link_adopt(link, &handler, request, 0);
}

void requests_take_sample(struct broker *broker, const Wire__Sample *sample)
{
    for (struct request *request; (request = roster_take(&broker->probing)) != NULL;) {
        request_answer(request->link, report_status(broker, sample));
        free(request);
    }
}

void requests_answer(struct roster *waiting, const struct stream *stream)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        request_answer(request->link,
                       stream == NULL ? must_have(strdup("{}")) : report_stream(stream));
        free(request);
    }
}

void requests_fail(struct roster *waiting, const struct error *reason)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        link_close(request->link, reason);
        free(request);
    }
}

void requests_move(struct roster *from, struct roster *to)
{
    for (struct request *request; (request = roster_take(from)) != NULL;) {
        request->roster = to;
        roster_join(to, &request->place, request);
    }
}

static enum status find_stream(const struct call *call, struct stream **stream, struct error *error)
{
    enum status status = stream_name_check(call->name, error);
    if (status != STATUS_OK) {
        return status;
    }
    *stream = stream_find(call->broker, call->name);
    if (*stream == NULL || (*stream)->state == STREAM_DELETING) {
        return FAIL(error, STATUS_NOT_FOUND, "there is no stream '%.*s'", BYTES_PRINT(call->name));
    }
    return STATUS_OK;
}

static enum status get_status(const struct call *call, struct error *error)
{
    (void)error;
    wait_in(&call->broker->probing, call->link);
    link_send(call->broker->matcher, ENVELOPE(PROBE, Probe, probe, ));
    return STATUS_OK;
}

static enum status list_streams(const struct call *call, struct error *error)
{
    (void)error;
    request_answer(call->link, report_streams(call->broker));
    return STATUS_OK;
}

static enum status describe_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_stream(call, &stream, error);
    if (status == STATUS_OK) {
        request_answer(call->link, report_stream_in_full(stream, call->since));
    }
    return status;
}

static bool changes_storage(const struct call *call, const struct stream *stream)
{
    return call->settings->storage != WIRE__STORAGE__STORAGE_UNSET &&
           call->settings->storage != stream->settings.storage;
}

/* `given` over `held`. */
static Wire__Settings merge(const Wire__Settings *given, const Wire__Settings *held)
{
    return *WIRE(
        Settings, settings, .storage = given->storage != 0 ? given->storage : held->storage,
        .sync = given->sync != 0 ? given->sync : held->sync,
        .retain_ms = given->retain_ms != 0 ? given->retain_ms : held->retain_ms,
        .retain_bytes = given->retain_bytes != 0 ? given->retain_bytes : held->retain_bytes);
}

static void store_settings(const struct call *call, struct stream *stream)
{
    stream->writer.wanted = merge(call->settings, &stream->writer.wanted);
    stream->writer.wants_settings_file = true;
    stream_wake(stream);
    wait_in(&stream->requests, call->link);
}

static bool differs(uint64_t given, uint64_t held)
{
    return given != 0 && given != held;
}

static enum status create_stream(const struct call *call, struct error *error)
{
    const Wire__Settings *given = call->settings;
    bool exists = stream_find(call->broker, call->name) != NULL;
    struct stream *stream;
    enum status status = stream_open(call->broker, call->name, given->storage, &stream, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (changes_storage(call, stream)) {
        return FAIL(error, STATUS_CONFLICT, "stream '%s' already exists, with storage %s",
                    stream->name, report_storage(stream));
    }
    if (exists && (differs(given->sync, MAX(stream->settings.sync, WIRE__SYNC__SYNC_ALWAYS)) ||
                   differs(given->retain_ms, retention_ms(stream)) ||
                   differs(given->retain_bytes, retention_bytes(stream)))) {
        return FAIL(error, STATUS_CONFLICT,
                    "stream '%s' already exists, with other settings; stream set changes them",
                    stream->name);
    }
    store_settings(call, stream);
    return STATUS_OK;
}

static enum status find_serving(const struct call *call, struct stream **stream,
                                struct error *error)
{
    enum status status = find_stream(call, stream, error);
    return status == STATUS_OK ? stream_check(*stream, error) : status;
}

static enum status set_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_serving(call, &stream, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!changes_storage(call, stream)) {
        store_settings(call, stream);
        return STATUS_OK;
    }
    if (stream->log.end.events > 0 ||
        stream->linked_publishers + stream->holders.count + stream->subscribers_by_name.count > 0) {
        return FAIL(error, STATUS_CONFLICT,
                    "stream '%s' has %s, so its storage cannot change; delete it and create it "
                    "again",
                    stream->name, stream->log.end.events > 0 ? "events" : "clients");
    }
    stream_delete(stream);
    stream->has_successor = true;
    stream->writer.wanted = merge(call->settings, &stream->writer.wanted);
    wait_in(&stream->requests, call->link);
    return STATUS_OK;
}

static enum status list_subscribers(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_serving(call, &stream, error);
    if (status == STATUS_OK) {
        survey_subscribers(stream, call->link, NULL);
    }
    return status;
}

static enum status find_subscriber(const struct call *call, struct subscriber **subscriber,
                                   struct error *error)
{
    struct stream *stream;
    enum status status = find_serving(call, &stream, error);
    if (status != STATUS_OK ||
        (status = name_check("subscriber", call->subscriber, error)) != STATUS_OK) {
        return status;
    }
    *subscriber = subscriber_find(stream, call->subscriber);
    if (*subscriber == NULL) {
        return FAIL(error, STATUS_NOT_FOUND, "stream '%s' has no subscriber '%.*s'", stream->name,
                    BYTES_PRINT(call->subscriber));
    }
    return STATUS_OK;
}

static enum status describe_subscriber(const struct call *call, struct error *error)
{
    struct subscriber *subscriber;
    enum status status = find_subscriber(call, &subscriber, error);
    if (status == STATUS_OK) {
        survey_subscribers(subscriber->stream, call->link, subscriber);
    }
    return status;
}

struct deletion {
    struct stream *stream;
    struct link *link;
    struct waiter waiter;
};

static void finish_deletion(void *owner, const struct error *failure)
{
    struct deletion *deletion = owner;
    /* A closing record that is lost is appended again. */
    if (failure != NULL && deletion->stream->subscribers.count > 0) {
        waiter_begin(&deletion->waiter, deletion->stream);
        return;
    }
    if (failure == NULL) {
        request_answer(deletion->link, must_have(strdup("{}")));
    } else {
        link_close(deletion->link, failure);
    }
    free(deletion);
}

static void forsake_deletion(void *owner, const struct error *reason)
{
    (void)reason;
    struct deletion *deletion = owner;
    waiter_cancel(&deletion->waiter, deletion->stream);
    free(deletion);
}

static enum status delete_subscriber(const struct call *call, struct error *error)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, forsake_deletion};
    struct subscriber *subscriber;
    enum status status = find_subscriber(call, &subscriber, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct error reason;
    error_set(&reason, STATUS_NOT_FOUND, "subscriber '%s' was deleted", subscriber->name.text);
    subscriber_close(subscriber, &reason);
    struct deletion *deletion = must_allocate(sizeof *deletion);
    *deletion = (struct deletion){
        subscriber->stream, call->link, {.done = finish_deletion, .owner = deletion}};
    link_adopt(call->link, &handler, deletion, 0);
    waiter_begin(&deletion->waiter, deletion->stream);
    return STATUS_OK;
}

static enum status delete_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_stream(call, &stream, error);
    if (status == STATUS_OK) {
        stream_delete(stream);
        wait_in(&stream->requests, call->link);
    }
    return status;
}

enum status request_accept(struct broker *broker, struct link *link, const Wire__Request *request,
                           struct error *error)
{
    static const struct {
        const char *name;
        enum status (*run)(const struct call *call, struct error *error);
    } commands[] = {
        {"status", get_status},
        {"stream-list", list_streams},
        {"stream-info", describe_stream},
        {"stream-create", create_stream},
        {"stream-set", set_stream},
        {"stream-delete", delete_stream},
        {"subscriber-list", list_subscribers},
        {"subscriber-info", describe_subscriber},
        {"subscriber-delete", delete_subscriber},
    };
    const Wire__Settings *none = WIRE(Settings, settings, );
    struct call call = {broker,
                        link,
                        bytes_from_wire(request->name),
                        request->settings == NULL ? none : request->settings,
                        request->since,
                        bytes_from_wire(request->subscriber)};
    if (!wire_knows_settings(call.settings)) {
        return FAIL(error, STATUS_INVALID, "this server does not know those settings");
    }
    struct bytes command = bytes_from_wire(request->command);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (bytes_equal(command, bytes_from_text(commands[i].name))) {
            return commands[i].run(&call, error);
        }
    }
    command = utf8_cut(command, STREAM_NAME_BYTES_MAX);
    return FAIL(error, STATUS_INVALID, "the server has no command '%.*s'", BYTES_PRINT(command));
}

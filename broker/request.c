#include "broker/request.h"

#include "broker/report.h"
#include "broker/stream.h"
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
    Wire__Storage storage;
    uint64_t since;
};

/* Frees `json`. */
static void answer(struct link *link, char *json)
{
    link_send(link, ENVELOPE(ANSWER, Answer, answer, .json = bytes_to_wire(bytes_from_text(json))));
    link_close(link, NULL);
    free(json);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    (void)owner;
    return link_refuse(message, error);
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
    static const struct link_handler handler = {receive, NULL, ended};
    struct request *request = must_allocate(sizeof *request);
    *request = (struct request){.link = link, .roster = roster};
    roster_join(roster, &request->place, request);
    link_adopt(link, &handler, request, 0);
}

void requests_take_sample(struct broker *broker, const Wire__Sample *sample)
{
    for (struct request *request; (request = roster_take(&broker->probing)) != NULL;) {
        answer(request->link, report_status(broker, sample));
        free(request);
    }
}

void requests_answer(struct roster *waiting, const struct stream *stream)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        answer(request->link, stream == NULL ? must_have(strdup("{}")) : report_stream(stream));
        free(request);
    }
}

void requests_fail(struct roster *waiting, const struct error *reason)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        if (reason != NULL) {
            link_close(request->link, reason);
        }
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
    answer(call->link, report_streams(call->broker));
    return STATUS_OK;
}

static enum status describe_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_stream(call, &stream, error);
    if (status == STATUS_OK) {
        answer(call->link, report_stream_in_full(stream, call->since));
    }
    return status;
}

static bool changes_storage(const struct call *call, const struct stream *stream)
{
    return call->storage != WIRE__STORAGE__STORAGE_UNSET && call->storage != stream->storage;
}

static void store_settings(const struct call *call, struct stream *stream)
{
    stream->wants_settings_file = true;
    stream_wake(stream);
    wait_in(&stream->requests, call->link);
}

static enum status create_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = stream_open(call->broker, call->name, call->storage, &stream, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (changes_storage(call, stream)) {
        return FAIL(error, STATUS_CONFLICT, "stream '%s' already exists, with storage %s",
                    stream->name, report_storage(stream));
    }
    store_settings(call, stream);
    return STATUS_OK;
}

static enum status set_stream(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_stream(call, &stream, error);
    if (status != STATUS_OK || (status = stream_check(stream, error)) != STATUS_OK) {
        return status;
    }
    if (!changes_storage(call, stream)) {
        store_settings(call, stream);
        return STATUS_OK;
    }
    if (stream->log.end.events > 0 || stream->publishers.count + stream->subscribers.count > 0) {
        return FAIL(error, STATUS_CONFLICT,
                    "stream '%s' has %s, so its storage cannot change; delete it and create it "
                    "again",
                    stream->name, stream->log.end.events > 0 ? "events" : "clients");
    }
    stream_delete(stream);
    stream->successor = call->storage;
    wait_in(&stream->requests, call->link);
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
        {"status", get_status},           {"stream-list", list_streams},
        {"stream-info", describe_stream}, {"stream-create", create_stream},
        {"stream-set", set_stream},       {"stream-delete", delete_stream},
    };
    struct call call = {broker, link, bytes_from_wire(request->name),
                        request->settings == NULL ? WIRE__STORAGE__STORAGE_UNSET
                                                  : request->settings->storage,
                        request->since};
    if ((unsigned)call.storage > WIRE__STORAGE__STORAGE_MEMORY) {
        return FAIL(error, STATUS_INVALID, "this server does not know that kind of storage");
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

/* What each request does. */
#include <inttypes.h>

#include "broker/census.h"
#include "broker/drain.h"
#include "broker/metrics/scrape.h"
#include "broker/replica/amendment.h"
#include "broker/report.h"
#include "broker/request.h"
#include "broker/retention.h"
#include "broker/router.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "broker/survey.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/cubes/cubes.h"

struct call {
    struct broker *broker;
    struct link *link;
    struct bytes name;
    const Wire__Settings *settings;
    uint64_t since;
    struct bytes subscriber;
    const Wire__Request *request;
};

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
    return census_begin(call->broker, call->link, true, error);
}

static enum status give_own_part(const struct call *call, struct error *error)
{
    (void)error;
    request_answer(call->link, report_own(call->broker));
    return STATUS_OK;
}

static enum status scrape(const struct call *call, struct error *error)
{
    return scrape_begin(call->broker, call->link, error);
}

static enum status drain(const struct call *call, struct error *error)
{
    enum status status = drain_node(call->broker, call->name, error);
    if (status == STATUS_OK) {
        request_answer(call->link, must_have(strdup("{}")));
    }
    return status;
}

static enum status ask_controller(const struct call *call, struct error *error)
{
    const struct broker_config *config = &call->broker->config;
    const struct site *controller = cluster_controller(config->cluster);
    if (controller == config->cluster->self) {
        return config->ask_controller(config->host, call->link, call->request, error);
    }
    router_send_on(call->link, controller);
    return STATUS_OK;
}

static enum status list_streams(const struct call *call, struct error *error)
{
    return census_begin(call->broker, call->link, false, error);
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

static void store_settings(const struct call *call, struct stream *stream)
{
    struct replica *replica = &stream->replica;
    if (stream_is_alone(stream)) {
        stream->writer.wanted = wire_settings_merge(call->settings, &stream->writer.wanted);
        stream->writer.wants_settings_file = true;
    } else {
        replica->wish = wire_settings_merge(
            call->settings, replica->has_wish ? &replica->wish : &stream_charter(stream)->settings);
        replica->has_wish = true;
    }
    stream_wake(stream);
    request_wait_in(&stream->requests, call->link);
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
                   differs(given->replicas, amendment_replicas(call->broker, &stream->settings)) ||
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
    if (!stream_is_alone(stream)) {
        return FAIL(
            error, STATUS_CONFLICT,
            "in a cluster a stream's storage cannot change; delete '%s' and create it again",
            stream->name);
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
    stream->writer.wanted = wire_settings_merge(call->settings, &stream->writer.wanted);
    request_wait_in(&stream->requests, call->link);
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

static enum status list_laggards(const struct call *call, struct error *error)
{
    struct stream *stream;
    enum status status = find_serving(call, &stream, error);
    if (status == STATUS_OK) {
        survey_laggards(stream, call->link, call->subscriber);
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

static enum status delete_subscriber(const struct call *call, struct error *error)
{
    struct subscriber *subscriber;
    enum status status = find_subscriber(call, &subscriber, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct error reason;
    error_set(&reason, STATUS_NOT_FOUND, "subscriber '%s' was deleted", subscriber->name.text);
    subscriber_close(subscriber, &reason);
    request_answer_once_committed(subscriber->stream, call->link, true);
    return STATUS_OK;
}

static enum status delete_stream(const struct call *call, struct error *error)
{
    const struct charter *charter = cluster_charter(call->broker->cluster, call->name);
    if (charter != NULL) {
        router_delete(call->broker, call->link, charter);
        return STATUS_OK;
    }
    struct stream *stream;
    enum status status = find_stream(call, &stream, error);
    if (status == STATUS_OK) {
        stream_delete(stream);
        request_wait_in(&stream->requests, call->link);
    }
    return status;
}

#define ADMIN (1U << RIGHT_ADMIN)
#define READER (1U << RIGHT_SUBSCRIBE | ADMIN)

static const struct command {
    const char *name;
    enum status (*run)(const struct call *call, struct error *error);
    struct request_terms terms;
} commands[] = {
    {"status", get_status, {0}},
    {"stream-list", list_streams, {0}},
    {CENSUS_COMMAND, give_own_part, {.rights = 1U << RIGHT_NODE}},
    {"metrics", scrape, {.rights = READER, .is_local = true}},
    {"node-drain", drain, {.rights = ADMIN}},
    {"scaling", ask_controller, {.rights = ADMIN}},
    {"scaling-history", ask_controller, {.rights = ADMIN}},
    {"scaling-timeline", ask_controller, {.rights = ADMIN}},
    {"scaling-set", ask_controller, {.rights = ADMIN}},
    {"scaling-reset", ask_controller, {.rights = ADMIN}},
    {"stream-info",
     describe_stream,
     {.rights = READER | 1U << RIGHT_PUBLISH, .is_of_stream = true}},
    {"stream-create", create_stream, {.rights = ADMIN, .is_of_stream = true, .creates = true}},
    {"stream-set", set_stream, {.rights = ADMIN, .is_of_stream = true}},
    {"stream-delete",
     delete_stream,
     {.rights = ADMIN, .is_of_stream = true, .is_for_anyone = true}},
    {"subscriber-list", list_subscribers, {.rights = READER, .is_of_stream = true}},
    {"subscriber-lag", list_laggards, {.rights = READER, .is_of_stream = true}},
    {"subscriber-info", describe_subscriber, {.rights = READER, .is_of_stream = true}},
    {"subscriber-delete", delete_subscriber, {.rights = ADMIN, .is_of_stream = true}},
};

static const struct command *find_command(const Wire__Request *request)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (bytes_equal(bytes_from_wire(request->command), bytes_from_text(commands[i].name))) {
            return &commands[i];
        }
    }
    return NULL;
}

static bool is_width(uint64_t width)
{
    return width <= OWNERS_MAX || width == UINT64_MAX;
}

static enum status check_settings(const Wire__Settings *settings, struct error *error)
{
    if (!wire_knows_settings(settings)) {
        return FAIL(error, STATUS_INVALID, "this server does not know those settings");
    }
    if (settings->replicas > REPLICAS_MAX) {
        return FAIL(error, STATUS_LIMIT, "a stream can have %d replicas", REPLICAS_MAX);
    }
    if (!is_width(settings->matchers) || !is_width(settings->sequencers)) {
        return FAIL(error, STATUS_INVALID, "a stream can have %d matchers, and as many sequencers",
                    OWNERS_MAX);
    }
    return STATUS_OK;
}

enum status request_find_terms(const Wire__Request *request, struct request_terms *terms,
                               struct error *error)
{
    const struct command *command = find_command(request);
    if (command == NULL) {
        struct bytes name = utf8_cut(bytes_from_wire(request->command), STREAM_NAME_BYTES_MAX);
        return FAIL(error, STATUS_INVALID, "the server has no command '%.*s'", BYTES_PRINT(name));
    }
    *terms = command->terms;
    return request->settings == NULL || !terms->is_of_stream
               ? STATUS_OK
               : check_settings(request->settings, error);
}

enum status request_accept(struct broker *broker, struct link *link, const Wire__Request *request,
                           struct error *error)
{
    const Wire__Settings *none = WIRE(Settings, settings, );
    struct call call = {broker,
                        link,
                        bytes_from_wire(request->name),
                        request->settings == NULL ? none : request->settings,
                        request->since,
                        bytes_from_wire(request->subscriber),
                        request};
    return find_command(request)->run(&call, error);
}

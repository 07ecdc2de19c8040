#include "bench/common/caller.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/base/must.h"

void caller_give_up(const char *format, ...)
{
    char text[ERROR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "seula-bench: %s\n", text);
    _exit(1); /* Other threads are still at work. */
}

void caller_check(const struct caller *caller, seula_status status)
{
    if (status != SEULA_OK) {
        caller_give_up("%s: %s", seula_status_name(status), seula_error_message(caller->error));
    }
}

struct caller caller_open(const struct target *target)
{
    struct caller caller = {.stream = target->stream};
    MUST(seula_error_new(&caller.error) == SEULA_OK && seula_event_new(&caller.event) == SEULA_OK &&
         seula_options_new(&caller.options) == SEULA_OK);
    caller_check(&caller, seula_connect(target->server, NULL, &caller.client, caller.error));
    return caller;
}

void caller_close(struct caller *caller)
{
    seula_close(caller->client);
    seula_options_free(caller->options);
    seula_event_free(caller->event);
    seula_error_free(caller->error);
}

void caller_set(struct caller *caller, const char *option, const char *value)
{
    caller_check(caller, seula_options_set(caller->options, option, value, caller->error));
}

seula_publisher *caller_publisher(struct caller *caller)
{
    seula_publisher *publisher = NULL;
    caller_check(caller, seula_publisher_open(caller->client, caller->stream, NULL, &publisher,
                                              caller->error));
    return publisher;
}

seula_subscriber *caller_subscriber(struct caller *caller, const char *filter)
{
    return caller_subscriber_of(caller, &filter, 1);
}

seula_subscriber *caller_subscriber_of(struct caller *caller, const char *const *filters,
                                       size_t count)
{
    seula_subscriber *subscriber = NULL;
    caller_check(caller, seula_subscriber_open(caller->client, caller->stream, filters, count,
                                               caller->options, &subscriber, caller->error));
    return subscriber;
}

json_t *caller_ask(struct caller *caller, const char *command, const char *name,
                   const seula_options *options)
{
    char *text;
    caller_check(caller,
                 seula_request(caller->client, command, name, options, &text, caller->error));
    json_t *json = json_loads(text, 0, NULL);
    if (json == NULL) {
        caller_give_up("the server's answer to '%s' is not JSON", command);
    }
    free(text);
    return json;
}

void caller_load(struct caller *caller, const struct event *event)
{
    struct bytes names = names_encoded(event->names);
    caller_check(caller,
                 seula_event_from_wire(caller->event, names.data, names.size, event->encoded.data,
                                       event->encoded.size, caller->error));
}

void caller_put(struct caller *caller, const char *name, uint64_t value)
{
    caller_check(caller, seula_event_set_int(caller->event, name, (int64_t)value, caller->error));
}

uint64_t caller_get(const struct caller *caller, const char *name)
{
    int64_t value = 0;
    caller_check(caller, seula_event_get_int(caller->event, name, &value, caller->error));
    return (uint64_t)value;
}

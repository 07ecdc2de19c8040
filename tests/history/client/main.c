#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/history/client/actor.h"

#define USAGE                                                                                      \
    "give HISTORY LABEL SERVERS STREAM, and then 'publisher RATE', or 'subscriber [OPTION...] "    \
    "where "                                                                                       \
    "FILTER...' with the options of the note 'open'"

enum {
    RETRY_US = 20000
};

static void leave(int number)
{
    (void)number;
    actor_must_leave = 1;
}

static void take_key(struct actor *actor, const char *option, const char *variable)
{
    const char *value = getenv(variable);
    if (value != NULL) {
        actor_insist(actor, seula_options_set(actor->options, option, value, actor->error));
    }
}

static void connect_patiently(struct actor *actor, const char *servers)
{
    seula_options *options = actor->options;
    actor_insist(actor, seula_options_set(options, "reconnect-timeout", "forever", actor->error));
    seula_status status;
    /* A server that is stopping refuses at once. */
    while ((status = seula_connect(servers, options, &actor->client, actor->error)) ==
           SEULA_UNAVAILABLE) {
        usleep(RETRY_US);
    }
    actor_insist(actor, status);
}

/* A failure that it could note is for the checker to judge, and so it exits with 0. */
int main(int count, char **words)
{
    long rate = count == 7 && strcmp(words[5], "publisher") == 0 ? strtol(words[6], NULL, 10) : 0;
    bool publishes = rate > 0;
    if (!publishes && (count < 6 || strcmp(words[5], "subscriber") != 0)) {
        errx(2, USAGE);
    }
    signal(SIGTERM, leave);
    struct actor actor = {
        .history = open(words[1], O_WRONLY | O_APPEND), .label = words[2], .stream = words[4]};
    if (actor.history < 0) {
        err(EXIT_FAILURE, "%s", words[1]);
    }
    actor_insist(&actor, seula_error_new(&actor.error));
    actor_insist(&actor, seula_event_new(&actor.event));
    actor_insist(&actor, seula_options_new(&actor.options));
    take_key(&actor, "client-key", "SEULA_CLIENT_KEY");
    take_key(&actor, "server-key", "SEULA_SERVER_KEY");
    connect_patiently(&actor, words[3]);

    seula_status status =
        publishes ? publisher_run(&actor, rate) : subscriber_run(&actor, words + 6);
    if (status == SEULA_OK) {
        actor_note(&actor, "close");
    } else {
        const char *message = seula_error_message(actor.error);
        actor_note(&actor, "failed %s %.*s", seula_status_name(status), (int)strcspn(message, "\n"),
                   message);
    }
    seula_close(actor.client);
    seula_options_free(actor.options);
    seula_event_free(actor.event);
    seula_error_free(actor.error);
    return EXIT_SUCCESS;
}

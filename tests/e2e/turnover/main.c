/* turnover ROUNDS SERVER SERVER SERVER
 *
 * In each round one subscriber leaves while another opens with the same filter through another
 * server, and an event is published through the third. The newcomer must get that event, and
 * a line is written when it has. */
#include <pthread.h>
#include <seula.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CLIENTS = 3,
    PATIENCE_MS = 120000
};

static void check(seula_status status, const seula_error *error, int64_t round)
{
    if (status != SEULA_OK) {
        fprintf(stderr, "round %lld: %s: %s\n", (long long)round, seula_status_name(status),
                error == NULL ? "" : seula_error_message(error));
        exit(1);
    }
}

static void *leave(void *subscriber)
{
    seula_subscriber_close(subscriber);
    return NULL;
}

static seula_subscriber *replace(seula_subscriber *old, seula_client *client, seula_error *error,
                                 int64_t round)
{
    static const char *const filter = "n >= 0";
    pthread_t leaver;
    if (pthread_create(&leaver, NULL, leave, old) != 0) {
        abort();
    }
    seula_subscriber *newcomer;
    check(seula_subscriber_open(client, "s", &filter, 1, NULL, &newcomer, error), error, round);
    pthread_join(leaver, NULL);
    return newcomer;
}

int main(int count, char **words)
{
    if (count != 2 + CLIENTS) {
        fputs("usage: turnover ROUNDS SERVER SERVER SERVER\n", stderr);
        return 2;
    }
    seula_error *error;
    seula_event *event;
    check(seula_error_new(&error), NULL, 0);
    check(seula_event_new(&event), NULL, 0);
    seula_client *clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        check(seula_connect(words[2 + i], NULL, &clients[i], error), error, 0);
    }
    seula_publisher *publisher;
    check(seula_publisher_open(clients[2], "s", NULL, &publisher, error), error, 0);

    seula_subscriber *subscriber = NULL;
    for (int64_t round = 0, rounds = strtoll(words[1], NULL, 10), n; round < rounds; round++) {
        subscriber = replace(subscriber, clients[round % 2], error, round);
        check(seula_event_set_int(event, "n", round, error), error, round);
        check(seula_publish(publisher, event, PATIENCE_MS, error), error, round);
        check(seula_next(subscriber, event, PATIENCE_MS, error), error, round);
        check(seula_event_get_int(event, "n", &n, error), error, round);
        if (n != round) {
            fprintf(stderr, "round %lld: got the event of round %lld\n", (long long)round,
                    (long long)n);
            exit(1);
        }
        puts("received");
        fflush(stdout);
    }

    seula_subscriber_close(subscriber);
    seula_publisher_close(publisher);
    for (int i = 0; i < CLIENTS; i++) {
        seula_close(clients[i]);
    }
    seula_event_free(event);
    seula_error_free(error);
    return 0;
}

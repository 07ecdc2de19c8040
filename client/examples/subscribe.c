/* Prints the strong earthquakes that are published to the stream "quakes", until it is stopped.
 *
 *     example-subscribe [HOST:PORT]
 */
#include <stdio.h>

#include <seula.h>

/* Returns only after a failure. */
static void print_quakes(seula_client *client, seula_event *event, seula_error *error)
{
    const char *filter = "mag >= 4.5 AND place LIKE '%'";
    seula_subscriber *subscriber = NULL;
    if (seula_subscriber_open(client, "quakes", &filter, 1, NULL, &subscriber, error) != SEULA_OK) {
        return;
    }
    fprintf(stderr, "subscribed\n");

    /* The filter lets through only events whose mag is a number and whose place is text. */
    double mag = 0;
    const char *place = NULL;
    size_t place_size = 0;
    while (seula_next(subscriber, event, SEULA_FOREVER, error) == SEULA_OK &&
           seula_event_get_double(event, "mag", &mag, error) == SEULA_OK &&
           seula_event_get_string(event, "place", &place, &place_size, error) == SEULA_OK) {
        printf("M%.1f %.*s\n", mag, (int)place_size, place);
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    seula_error *error = NULL;
    seula_event *event = NULL;
    seula_client *client = NULL;
    bool ready = seula_error_new(&error) == SEULA_OK && seula_event_new(&event) == SEULA_OK;
    if (ready && seula_connect(argc > 1 ? argv[1] : NULL, NULL, &client, error) == SEULA_OK) {
        print_quakes(client, event, error);
    }
    fprintf(stderr, "%s\n", ready ? seula_error_message(error) : "out of memory");
    seula_close(client); /* Closes its subscriber too. */
    seula_event_free(event);
    seula_error_free(error);
    return 1;
}

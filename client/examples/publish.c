/* Publishes three earthquakes to the stream "quakes".
 *
 *     example-publish [HOST:PORT]
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <seula.h>

static const struct quake {
    const char *place;
    double mag;
} quakes[] = {{"Honshu", 6.1}, {"The Geysers", 1.2}, {"Crete", 4.8}};

static bool publish_quakes(seula_client *client, seula_event *event, seula_error *error)
{
    seula_publisher *publisher = NULL;
    if (seula_publisher_open(client, "quakes", NULL, &publisher, error) != SEULA_OK) {
        return false;
    }
    for (size_t i = 0; i < sizeof quakes / sizeof quakes[0]; i++) {
        const char *place = quakes[i].place;
        if (seula_event_set_string(event, "place", place, strlen(place), error) != SEULA_OK ||
            seula_event_set_double(event, "mag", quakes[i].mag, error) != SEULA_OK ||
            seula_publish(publisher, event, SEULA_FOREVER, error) != SEULA_OK) {
            return false;
        }
    }
    /* Publishing only queues. The events are safe once they are acknowledged. */
    if (seula_flush(publisher, SEULA_FOREVER, error) != SEULA_OK) {
        return false;
    }
    printf("%" PRIu64 " events acknowledged\n", seula_publisher_acknowledged(publisher));
    return true;
}

int main(int argc, char **argv)
{
    seula_error *error = NULL;
    seula_event *event = NULL;
    seula_client *client = NULL;
    bool ready = seula_error_new(&error) == SEULA_OK && seula_event_new(&event) == SEULA_OK;
    bool done = ready &&
                seula_connect(argc > 1 ? argv[1] : NULL, NULL, &client, error) == SEULA_OK &&
                publish_quakes(client, event, error);
    if (!done) {
        fprintf(stderr, "%s\n", ready ? seula_error_message(error) : "out of memory");
    }
    seula_close(client); /* Closes its publisher too. */
    seula_event_free(event);
    seula_error_free(error);
    return done ? 0 : 1;
}

/* A durable worker. Start any number: they share the orders of the stream "orders", take each
 * customer's in order, and go on where the group left off.
 *
 *     example-worker [HOST:PORT]
 */
#include <stdio.h>

#include <seula.h>

static seula_status join(seula_client *client, seula_subscriber **member, seula_error *error)
{
    static const char *const settings[][2] = {
        {"name", "billing"}, {"group", "true"}, {"key", "customer"}, {"from", "start"}};
    const char *filter = "total > 0";
    seula_options *options = NULL;
    seula_status status = seula_options_new(&options);
    for (size_t i = 0; status == SEULA_OK && i < sizeof settings / sizeof *settings; i++) {
        status = seula_options_set(options, settings[i][0], settings[i][1], error);
    }
    if (status == SEULA_OK) {
        status = seula_subscriber_open(client, "orders", &filter, 1, options, member, error);
    }
    seula_options_free(options);
    return status;
}

/* An order that is not acknowledged comes again, so the work must be safe to repeat. */
static bool bill(seula_event *order)
{
    const char *json = NULL;
    return seula_event_to_json(order, &json, NULL, NULL) == SEULA_OK &&
           printf("billed %s\n", json) > 0 && fflush(stdout) == 0;
}

/* Returns only after a failure. */
static void work(seula_client *client, seula_event *order, seula_error *error)
{
    seula_subscriber *member = NULL;
    seula_status status = join(client, &member, error);
    while (status == SEULA_OK) {
        status = seula_next(member, order, SEULA_FOREVER, error);
        if (status == SEULA_OK && bill(order)) {
            status = seula_ack(member, seula_event_position(order), error);
        } else if (status == SEULA_GAP) {
            fprintf(stderr, "%s\n", seula_error_message(error));
            status = SEULA_OK;
        }
    }
}

int main(int argc, char **argv)
{
    seula_error *error = NULL;
    seula_event *order = NULL;
    seula_client *client = NULL;
    bool ready = seula_error_new(&error) == SEULA_OK && seula_event_new(&order) == SEULA_OK;
    if (ready && seula_connect(argc > 1 ? argv[1] : NULL, NULL, &client, error) == SEULA_OK) {
        work(client, order, error);
    }
    fprintf(stderr, "%s\n", ready ? seula_error_message(error) : "out of memory");
    seula_close(client); /* Closes its subscriber too. */
    seula_event_free(order);
    seula_error_free(error);
    return 1;
}

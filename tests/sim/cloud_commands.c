/* The commands for a server or a cluster that has a driver, and the moves that seeds make of them.
 */
#include <inttypes.h>

#include "tests/history/words.h"
#include "tests/sim/improviser.h"

static struct cloud *find_cloud(struct command *command)
{
    if (command->world->cloud == NULL) {
        COMMAND_REFUSE(command, "that takes a driver");
    }
    return command->world->cloud;
}

static enum layer take_layer(struct command *command)
{
    return strcmp(words_take(&command->rest), "matchers") == 0 ? LAYER_MATCHERS : LAYER_SEQUENCERS;
}

static void pin(struct command *command)
{
    enum layer layer = take_layer(command);
    const char *size = words_take(&command->rest);
    command->awaited =
        world_pin(command->world, layer,
                  strcmp(size, "auto") == 0 ? UINT64_MAX : command_parse_count(command, size));
}

static void evict(struct command *command)
{
    if (find_cloud(command) != NULL) {
        cloud_evict(command->world->cloud);
    }
}

static void sell_duds(struct command *command)
{
    uint64_t duration_ms = command_take_duration(command);
    if (find_cloud(command) != NULL) {
        command_declare(command, "-", "stall", duration_ms);
        command_extend(command, &command->world->cloud->duds_until_ms, duration_ms);
    }
}

static void expect_rented(struct command *command)
{
    enum layer layer = take_layer(command);
    uint64_t count = command_parse_count(command, words_take(&command->rest));
    uint64_t patience_ms = command_take_duration(command);
    if (find_cloud(command) != NULL) {
        world_await_rented(command->world, layer, count, patience_ms);
    }
}

const struct verb cloud_verbs[] = {
    {"pin", pin}, {"evict", evict}, {"duds", sell_duds}, {"rented", expect_rented}, {NULL, NULL},
};

static const char *some_layer(struct improviser *improviser)
{
    return stage_one_in(improviser->stage, 2) ? "matchers" : "sequencers";
}

static void pin_some(struct improviser *improviser)
{
    static const char *const sizes[] = {"auto", "auto", "1", "2", "3", "4"};
    const char *layer = some_layer(improviser);
    command_run(improviser->world, "pin %s %s &", layer, STAGE_PICK(improviser->stage, sizes));
}

static void spread_some(struct improviser *improviser)
{
    const char *layer = some_layer(improviser);
    command_run(improviser->world, "scale %s %" PRIu64 " &", layer,
                stage_between(improviser->stage, 1, 4));
}

static void evict_one(struct improviser *improviser)
{
    command_run(improviser->world, "evict");
}

static void sell_some_duds(struct improviser *improviser)
{
    command_run(improviser->world, "duds %" PRIu64 "ms",
                stage_up_to(improviser->stage, improviser->harm_ms));
}

const struct move cloud_moves[] = {
    {pin_some, 2}, {spread_some, 1}, {evict_one, 1}, {sell_some_duds, 1}, {NULL, 0},
};

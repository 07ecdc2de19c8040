/* The faults that a seed makes up. */
#include "tests/sim/improviser.h"
#include "tests/sim/reader.h"
#include "tests/sim/writer.h"

static void harm_server(struct improviser *improviser, const char *verb)
{
    struct name nodes = improviser_pick_nodes(improviser);
    command_run(improviser->world, "%s %s %" PRIu64 "ms", verb, nodes.text,
                stage_up_to(improviser->stage, improviser->harm_ms));
}

static bool is_alive(struct process *process)
{
    return process->is_alive && (reader_of(process) != NULL || writer_of(process) != NULL);
}

static void harm_client(struct improviser *improviser, const char *verb, bool lasts)
{
    const struct process *process = improviser_pick(improviser, is_alive);
    if (process != NULL && lasts) {
        command_run(improviser->world, "%s %s %" PRIu64 "ms", verb, process->label.text,
                    stage_up_to(improviser->stage, improviser->harm_ms));
    } else if (process != NULL) {
        command_run(improviser->world, "%s %s", verb, process->label.text);
    }
}

static void crash(struct improviser *improviser)
{
    harm_server(improviser, "crash");
}

static void cut_power(struct improviser *improviser)
{
    harm_server(improviser, "power");
}

static void stop(struct improviser *improviser)
{
    harm_server(improviser, "stop");
}

static void freeze(struct improviser *improviser)
{
    harm_server(improviser, "freeze");
}

static void fill(struct improviser *improviser)
{
    harm_server(improviser, "full");
}

static void jam(struct improviser *improviser)
{
    harm_server(improviser, "jam");
}

static void cut(struct improviser *improviser)
{
    harm_client(improviser, "cut", true);
}

static void lag(struct improviser *improviser)
{
    harm_client(improviser, "lag", true);
}

static void stall(struct improviser *improviser)
{
    harm_client(improviser, "stall", true);
}

static void garble(struct improviser *improviser)
{
    harm_client(improviser, "garble", false);
}

static void kill_client(struct improviser *improviser)
{
    harm_client(improviser, "kill", false);
}

const struct move harmful_moves[] = {
    {cut, 2},  {lag, 2},       {stall, 2},  {garble, 2}, {kill_client, 3}, {crash, 1},
    {stop, 1}, {cut_power, 2}, {freeze, 1}, {fill, 1},   {jam, 1},         {NULL, 0},
};

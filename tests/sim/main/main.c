/* Runs seeds, or scenarios under several seeds. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/history/text_file.h"
#include "tests/sim/improviser.h"
#include "tests/sim/scenario.h"

#define USAGE                                                                                      \
    "Usage: seula-sim [OPTION...] [SCENARIO]\n\n"                                                  \
    "  --seeds FIRST[-LAST]  The seeds to run (default 1)\n"                                       \
    "  --show                Print each history as it is made\n"                                   \
    "  --frames              The same, with each frame as it arrives\n"                            \
    "  --keep-going          Go on after a seed that fails\n"                                      \
    "  --find RULE           Succeed at the first seed that breaks this rule, and only then\n"

enum {
    EXIT_USAGE = 2,
    /* So many seeds must between them meet everything that is counted. */
    SEEDS_FOR_COVERAGE = 200
};

struct agenda {
    const char *program;
    uint64_t first_seed;
    uint64_t last_seed;
    bool is_shown;
    bool shows_frames;
    bool keeps_going;
    const char *sought_rule;
    const char *path; /* Of the scenario, or NULL. */
    struct buffer scenario;
};

/* Shared with the process that runs the seeds, which an assertion or a sanitizer may end. */
struct outcome {
    uint64_t seed;
    uint64_t failures;
    uint64_t trace;
    bool is_found;
    bool is_complete;
    struct tally tally;
};

static void report(const struct agenda *agenda, uint64_t seed, const char *problem)
{
    printf("seed %" PRIu64 ": %s\n  replay: %s --seeds %" PRIu64 " --show%s%s\n", seed, problem,
           agenda->program, seed, agenda->path == NULL ? "" : " ",
           agenda->path == NULL ? "" : agenda->path);
}

static bool breaks_rule(const char *message, const char *rule)
{
    const char *bracket = strchr(message, '[');
    return rule != NULL && bracket != NULL && strncmp(bracket + 1, rule, strlen(rule)) == 0 &&
           bracket[1 + strlen(rule)] == ']';
}

static void run_seed(struct agenda *agenda, struct outcome *outcome)
{
    struct world *world = world_new(outcome->seed, &outcome->tally);
    world->stage.is_shown = agenda->is_shown;
    world->stage.shows_frames = agenda->shows_frames;
    if (agenda->path == NULL) {
        improvise(world);
    } else {
        scenario_run(world, buffer_text(&agenda->scenario));
    }
    outcome->trace = random_mix(outcome->trace ^ world->stage.trace);
    if (stage_has_failed(&world->stage)) {
        report(agenda, outcome->seed, world->stage.failure.message);
        outcome->failures++;
        outcome->is_found = breaks_rule(world->stage.failure.message, agenda->sought_rule);
    }
    world_free(world);
}

static bool goes_on(const struct agenda *agenda, const struct outcome *outcome)
{
    return outcome->seed <= agenda->last_seed && !outcome->is_found &&
           (outcome->failures == 0 || agenda->keeps_going);
}

static void run_seeds(struct agenda *agenda, struct outcome *outcome)
{
    for (; goes_on(agenda, outcome); outcome->seed++) {
        run_seed(agenda, outcome);
    }
    outcome->is_complete = true;
}

static void run_in_child(struct agenda *agenda, struct outcome *outcome)
{
    pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) {
        run_seeds(agenda, outcome);
        buffer_release(&agenda->scenario);
        exit(EXIT_SUCCESS);
    }
    int status;
    MUST(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    if (status != 0 && outcome->is_complete) {
        puts("the seeds ended, and then the process failed, as it does after a leak");
    } else if (status != 0) {
        report(agenda, outcome->seed++, "the process died");
    }
    outcome->failures += status != 0;
}

static int conclude(const struct agenda *agenda, const struct outcome *outcome)
{
    uint64_t count = outcome->seed - agenda->first_seed;
    if (agenda->sought_rule != NULL) {
        printf("%s [%s] in %" PRIu64 " seeds\n", outcome->is_found ? "found" : "never found",
               agenda->sought_rule, count);
        return outcome->is_found ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const char *missing = NULL;
    if (agenda->path == NULL && count >= SEEDS_FOR_COVERAGE) {
        tally_print(&outcome->tally);
        missing = tally_find_missing(&outcome->tally);
    }
    if (missing != NULL) {
        printf("these seeds test too little: there were no %s\n", missing);
    }
    printf("%s%" PRIu64 " seeds, %" PRIu64 " failed, trace %016" PRIx64 "\n",
           agenda->is_shown ? "# " : "", count, outcome->failures, outcome->trace);
    return outcome->failures == 0 && missing == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool read_seeds(struct agenda *agenda, const char *text)
{
    char *end;
    agenda->first_seed = agenda->last_seed = strtoull(text, &end, 10);
    if (end != text && *end == '-') {
        agenda->last_seed = strtoull(text = end + 1, &end, 10);
    }
    return end != text && *end == '\0' && agenda->first_seed <= agenda->last_seed &&
           agenda->last_seed < UINT64_MAX;
}

static bool read_plan(struct agenda *agenda, int count, char **words)
{
    static const struct option options[] = {
        {"seeds", required_argument, NULL, 's'}, {"show", no_argument, NULL, 'h'},
        {"frames", no_argument, NULL, 'w'},      {"keep-going", no_argument, NULL, 'k'},
        {"find", required_argument, NULL, 'f'},  {0}};
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        if (option == '?' || (option == 's' && !read_seeds(agenda, optarg))) {
            return false;
        }
        agenda->is_shown |= option == 'h' || option == 'w';
        agenda->shows_frames |= option == 'w';
        agenda->keeps_going |= option == 'k' || option == 'f';
        agenda->sought_rule = option == 'f' ? optarg : agenda->sought_rule;
    }
    agenda->path = words[optind];
    return count <= optind + 1;
}

int main(int count, char **words)
{
    struct agenda agenda = {.program = words[0], .first_seed = 1, .last_seed = 1};
    struct error error;
    if (!read_plan(&agenda, count, words)) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (agenda.path != NULL && text_file_read(agenda.path, &agenda.scenario, &error) != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_USAGE;
    }
    setlinebuf(stdout);
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(outcome != MAP_FAILED);
    outcome->seed = agenda.first_seed;
    /* A replay stays in this process, where a debugger is. */
    while (goes_on(&agenda, outcome)) {
        (agenda.is_shown ? run_seeds : run_in_child)(&agenda, outcome);
    }
    buffer_release(&agenda.scenario);
    return conclude(&agenda, outcome);
}

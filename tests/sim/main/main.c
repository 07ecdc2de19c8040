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

struct plan {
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

static void report(const struct plan *plan, uint64_t seed, const char *problem)
{
    printf("seed %" PRIu64 ": %s\n  replay: %s --seeds %" PRIu64 " --show%s%s\n", seed, problem,
           plan->program, seed, plan->path == NULL ? "" : " ",
           plan->path == NULL ? "" : plan->path);
}

static bool breaks_rule(const char *message, const char *rule)
{
    const char *bracket = strchr(message, '[');
    return rule != NULL && bracket != NULL && strncmp(bracket + 1, rule, strlen(rule)) == 0 &&
           bracket[1 + strlen(rule)] == ']';
}

static void run_seed(struct plan *plan, struct outcome *outcome)
{
    struct world *world = world_new(outcome->seed, &outcome->tally);
    world->stage.is_shown = plan->is_shown;
    world->stage.shows_frames = plan->shows_frames;
    if (plan->path == NULL) {
        improvise(world);
    } else {
        scenario_run(world, buffer_text(&plan->scenario));
    }
    outcome->trace = random_mix(outcome->trace ^ world->stage.trace);
    if (stage_has_failed(&world->stage)) {
        report(plan, outcome->seed, world->stage.failure.message);
        outcome->failures++;
        outcome->is_found = breaks_rule(world->stage.failure.message, plan->sought_rule);
    }
    world_free(world);
}

static bool goes_on(const struct plan *plan, const struct outcome *outcome)
{
    return outcome->seed <= plan->last_seed && !outcome->is_found &&
           (outcome->failures == 0 || plan->keeps_going);
}

static void run_seeds(struct plan *plan, struct outcome *outcome)
{
    for (; goes_on(plan, outcome); outcome->seed++) {
        run_seed(plan, outcome);
    }
    outcome->is_complete = true;
}

static void run_in_child(struct plan *plan, struct outcome *outcome)
{
    pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) {
        run_seeds(plan, outcome);
        buffer_release(&plan->scenario);
        exit(EXIT_SUCCESS);
    }
    int status;
    MUST(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    if (status != 0 && outcome->is_complete) {
        puts("the seeds ended, and then the process failed, as it does after a leak");
    } else if (status != 0) {
        report(plan, outcome->seed++, "the process died");
    }
    outcome->failures += status != 0;
}

static int conclude(const struct plan *plan, const struct outcome *outcome)
{
    uint64_t count = outcome->seed - plan->first_seed;
    if (plan->sought_rule != NULL) {
        printf("%s [%s] in %" PRIu64 " seeds\n", outcome->is_found ? "found" : "never found",
               plan->sought_rule, count);
        return outcome->is_found ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const char *missing = NULL;
    if (plan->path == NULL && count >= SEEDS_FOR_COVERAGE) {
        tally_print(&outcome->tally);
        missing = tally_find_missing(&outcome->tally);
    }
    if (missing != NULL) {
        printf("these seeds test too little: there were no %s\n", missing);
    }
    printf("%s%" PRIu64 " seeds, %" PRIu64 " failed, trace %016" PRIx64 "\n",
           plan->is_shown ? "# " : "", count, outcome->failures, outcome->trace);
    return outcome->failures == 0 && missing == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool read_seeds(struct plan *plan, const char *text)
{
    char *end;
    plan->first_seed = plan->last_seed = strtoull(text, &end, 10);
    if (end != text && *end == '-') {
        plan->last_seed = strtoull(text = end + 1, &end, 10);
    }
    return end != text && *end == '\0' && plan->first_seed <= plan->last_seed &&
           plan->last_seed < UINT64_MAX;
}

static bool read_plan(struct plan *plan, int count, char **words)
{
    static const struct option options[] = {
        {"seeds", required_argument, NULL, 's'}, {"show", no_argument, NULL, 'h'},
        {"frames", no_argument, NULL, 'w'},      {"keep-going", no_argument, NULL, 'k'},
        {"find", required_argument, NULL, 'f'},  {0}};
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        if (option == '?' || (option == 's' && !read_seeds(plan, optarg))) {
            return false;
        }
        plan->is_shown |= option == 'h' || option == 'w';
        plan->shows_frames |= option == 'w';
        plan->keeps_going |= option == 'k' || option == 'f';
        plan->sought_rule = option == 'f' ? optarg : plan->sought_rule;
    }
    plan->path = words[optind];
    return count <= optind + 1;
}

int main(int count, char **words)
{
    struct plan plan = {.program = words[0], .first_seed = 1, .last_seed = 1};
    struct error error;
    if (!read_plan(&plan, count, words)) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (plan.path != NULL && text_file_read(plan.path, &plan.scenario, &error) != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_USAGE;
    }
    setlinebuf(stdout);
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(outcome != MAP_FAILED);
    outcome->seed = plan.first_seed;
    /* A replay stays in this process, where a debugger is. */
    while (goes_on(&plan, outcome)) {
        (plan.is_shown ? run_seeds : run_in_child)(&plan, outcome);
    }
    buffer_release(&plan.scenario);
    return conclude(&plan, outcome);
}

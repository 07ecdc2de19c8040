/* seulad, the server. */
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "node/check.h"
#include "node/drivers/process.h"
#include "node/say.h"
#include "node/server.h"

enum {
    EXIT_WRONG_CALL = 2
};

static void prepare_process(void)
{
    /* Both then show as errors from the call, where they are handled. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Windows and deliveries come and go by the megabyte. By default their pages would go back to
     * the kernel each time, and be faulted in again. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 16 * MIB);

    /* The usual soft limit of 1,024 descriptors is far below max-connections. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool has_flag(char **argv, const char *flag)
{
    while (*++argv != NULL && strcmp(*argv, flag) != 0) {
    }
    return *argv != NULL;
}

/* False if no description was asked for. */
static bool describe(char **argv)
{
    if (has_flag(argv, "--help") || has_flag(argv, "-h")) {
        settings_print_help(stdout);
    } else if (has_flag(argv, "--reference")) {
        settings_print_reference(stdout);
    } else if (has_flag(argv, "--version")) {
        puts("seulad " SEULA_BUILD_VERSION);
    } else {
        return false;
    }
    return true;
}

static int report(const struct sources *sources)
{
    for (size_t i = 0; i < sources->problem_count; i++) {
        say_fatal(sources->problems[i].message);
    }
    if (sources->problem_count == 0) {
        return EXIT_SUCCESS;
    }
    return sources->problems[0].status == STATUS_INVALID ? EXIT_WRONG_CALL : EXIT_FAILURE;
}

static void check(struct settings *settings, struct sources *sources)
{
    check_settings(settings, sources);
    if (sources->problem_count == 0) {
        puts("The settings are valid.");
    }
}

static void serve(struct settings *settings, struct sources *sources)
{
    prepare_process();
    struct error error;
    enum status status = server_run(settings, &error);
    if (status == STATUS_INVALID) {
        sources_blame(sources, &error);
    } else if (status != STATUS_OK) {
        sources_complain(sources, &error);
    }
}

int main(int argc, char **argv)
{
    process_follow_parent();
    if (argc == 0 || describe(argv)) {
        return EXIT_SUCCESS;
    }
    struct settings settings;
    struct sources sources = {0};
    sources_read(&sources, argv, &settings);
    say_prepare(settings.log_format, settings.log_level);
    say_as(settings.name);
    if (sources.problem_count == 0) {
        (has_flag(argv, "--check") ? check : serve)(&settings, &sources);
    }
    int code = report(&sources);
    sources_release(&sources);
    return code;
}

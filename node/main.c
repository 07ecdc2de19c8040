/* seulad, the server. */
#include <signal.h>
#include <sys/resource.h>

#include "node/drivers/process.h"
#include "node/say.h"
#include "node/server.h"
#include "node/sources.h"

enum {
    EXIT_WRONG_CALL = 2
};

static void prepare_process(void)
{
    /* Both then show as errors from the call, where they are handled. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* The usual soft limit of 1,024 descriptors is far below max-connections. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int main(int argc, char **argv)
{
    process_follow_parent();
    struct settings settings;
    enum command command;
    struct error error;
    enum status status = sources_read(argc, argv, &settings, &command, &error);
    if (command == COMMAND_HELP) {
        settings_print_help(stdout);
    } else if (command == COMMAND_REFERENCE) {
        settings_print_reference(stdout);
    } else if (command == COMMAND_VERSION) {
        puts("seulad " SEULA_BUILD_VERSION);
    } else if (status == STATUS_OK) {
        if (settings.name[0] != '\0') {
            say_as(settings.name);
        }
        prepare_process();
        status = server_run(&settings, &error);
    }
    if (status == STATUS_OK) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "%s: %s\n", say_speaker(), error.message);
    return status == STATUS_INVALID ? EXIT_WRONG_CALL : EXIT_FAILURE;
}

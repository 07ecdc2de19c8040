/* seula: the command-line client. docs/cli.md is its manual. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/help.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "client/include/seula.h"

const struct command *const commands[] = {
    &pub_command,
    &sub_command,
    &explain_command,
    &status_command,
    &stream_create_command,
    &stream_set_command,
    &stream_info_command,
    &stream_list_command,
    &stream_delete_command,
    &subscriber_list_command,
    &subscriber_info_command,
    &subscriber_delete_command,
    &scale_matchers_command,
    &scale_sequencers_command,
    &scaling_history_command,
    &scaling_set_command,
    &scaling_reset_command,
    &scaling_command, /* After those that begin with its name. */
    &node_list_command,
    &node_drain_command,
    &keygen_command,
    &token_command,
    NULL,
};

const struct flag common_flags[] = {
    {"server", "HOST:PORT,...", "Where to connect: $SEULA_SERVER, or else 127.0.0.1:7311"},
    {"connect-timeout", "TIME", "How long to wait for a server (default 5s)"},
    {"reconnect-timeout", "TIME", "How long to wait for a lost one, or forever (default 60s)"},
    {"client-key", "FILE", "Our secret key, from keygen: $SEULA_CLIENT_KEY"},
    {"server-key", "FILE|KEY", "The nodes' public key: $SEULA_SERVER_KEY"},
    {"help", NULL, "Show this help"},
    {"version", NULL, "Show the version"},
    {0},
};

/* A socket would take the number of a closed descriptor, and be read or written as if it were the
 * user's. These stand-ins are open the wrong way round, so using one still fails. */
static void occupy_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) {
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

static int describe(const struct arguments *arguments)
{
    struct error error;
    struct buffer text = {0};
    if (arguments->wants_help) {
        help_write(&text, arguments->group, arguments->command);
    } else {
        buffer_print(&text, "seula %s\n", seula_version());
    }
    enum status status = output_write(&text, &error);
    buffer_release(&text);
    return report_outcome(status, &error);
}

int main(int argc, char **argv)
{
    occupy_closed_descriptors();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct error error;
    struct arguments arguments = {0};
    enum status status = arguments_parse(&arguments, argc, argv, &error);
    int code;
    if (status != STATUS_OK) {
        code = report_outcome(status, &error);
        help_report_usage(arguments.group, arguments.command);
    } else if (arguments.wants_help || arguments.wants_version) {
        code = describe(&arguments);
    } else {
        code = arguments.command->run(&arguments);
    }
    arguments_release(&arguments);
    return code;
}

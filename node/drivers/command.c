#include "node/drivers/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/formats/text.h"

enum {
    MESSAGES_BYTES_MAX = 1024,
    QUOTE_BYTES_MAX = 220, /* What is left of a line of the scaling history. */
    PIPE_BYTES = 64 * 1024
};

struct running_command {
    struct command_config config;
    ev_child child;
    ev_timer limit;
    ev_io output_pipe;
    ev_io messages_pipe;
    struct buffer output;   /* Its start. */
    struct buffer messages; /* Their end. */
    bool is_cut;
};

/* Takes all that the pipe holds, unless its writer has made it larger. */
static void read_pipe(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct running_command *command = watcher->data;
    struct buffer *text = watcher == &command->output_pipe ? &command->output : &command->messages;
    ssize_t size = read(watcher->fd, must_have(buffer_reserve(text, PIPE_BYTES)), PIPE_BYTES);
    if (size == 0) {
        ev_io_stop(loop, watcher);
    }
    text->size += (size_t)MAX(size, 0);
    if (command->output.size > COMMAND_OUTPUT_BYTES_MAX) {
        command->output.size = COMMAND_OUTPUT_BYTES_MAX;
        command->is_cut = true;
    }
    if (command->messages.size > MESSAGES_BYTES_MAX) {
        text_drop_start(&command->messages, command->messages.size - MESSAGES_BYTES_MAX);
    }
}

/* As one line of UTF-8, since it goes into the log and into JSON. */
static void quote_messages(struct bytes messages, struct buffer *out)
{
    for (const char *separator = ": "; messages.size > 0;) {
        struct bytes line = text_trim(text_take_line(&messages));
        if (line.size > 0) {
            buffer_append_text(out, separator);
            separator = " | ";
        }
        while (line.size > 0) {
            uint32_t character;
            size_t size = utf8_decode(line, &character);
            bool is_plain = size > 0 && character >= ' ' && character != 0x7f;
            buffer_append(out, is_plain ? bytes_of(line.data, size) : bytes_from_text("?"));
            line = bytes_after(line, MAX(size, 1));
        }
    }
}

static void finish(struct running_command *command, enum status status, const char *how)
{
    read_pipe(command->config.loop, &command->output_pipe, EV_READ);
    read_pipe(command->config.loop, &command->messages_pipe, EV_READ);
    struct buffer quote = {0};
    quote_messages(buffer_bytes(&command->messages), &quote);
    struct bytes end = bytes_from_text(buffer_text(&quote));
    while (end.size > QUOTE_BYTES_MAX || (end.size > 0 && utf8_is_continuation(end.data[0]))) {
        end = bytes_after(end, 1);
    }
    struct error failure;
    error_set(&failure, status, "%s%s%.*s", how, end.size < quote.size ? ": ..." : "",
              BYTES_PRINT(end));
    buffer_release(&quote);
    command->config.finish(command->config.owner,
                           &(struct command_result){status == STATUS_OK ? NULL : &failure,
                                                    buffer_bytes(&command->output),
                                                    command->is_cut});
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    (void)events;
    ev_child_stop(loop, watcher);
    finish(watcher->data, watcher->rstatus == 0 ? STATUS_OK : STATUS_SYSTEM,
           ending_of(watcher->rstatus).text);
}

/* Its exit is not waited for, since it may be stuck in the kernel. The loop will reap it. */
static void on_limit(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct running_command *command = watcher->data;
    char how[64];
    snprintf(how, sizeof how, "was killed after driver-timeout (%gs)",
             (double)command->config.limit_ms / 1000);
    finish(command, STATUS_TIMEOUT, how);
}

/* Returns the end to write to, or -1. */
static int open_pipe(struct running_command *command, ev_io *watcher)
{
    int ends[2] = {-1, -1};
    bool is_open = pipe2(ends, O_CLOEXEC) == 0;
    ev_io_init(watcher, read_pipe, ends[0], EV_READ);
    watcher->data = command;
    if (is_open) {
        MUST(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
        ev_io_start(command->config.loop, watcher);
    }
    return ends[1];
}

enum status command_start(const struct command_config *config, struct running_command **command,
                          struct error *error)
{
    struct running_command *made = must_allocate(sizeof *made);
    made->config = *config;
    int output = open_pipe(made, &made->output_pipe);
    int messages = open_pipe(made, &made->messages_pipe);
    pid_t pid = 0;
    int code = output < 0 || messages < 0 ? EMFILE
                                          : spawn(config->words[0], config->words,
                                                  config->environment, output, messages, &pid);
    close(output);
    close(messages);
    if (code != 0) {
        command_free(made);
        bool may_be_first_line = code == ENOEXEC || code == ENOENT;
        return FAIL(error, STATUS_SYSTEM, "could not be run: %s%s", strerror(code),
                    may_be_first_line ? "; a script begins with #! and the path of an interpreter, "
                                        "and has Unix line ends"
                                      : "");
    }
    ev_child_init(&made->child, on_exit_of_child, pid, 0);
    ev_timer_init(&made->limit, on_limit, (double)config->limit_ms / 1000, 0);
    made->child.data = made->limit.data = made;
    ev_child_start(config->loop, &made->child);
    ev_timer_start(config->loop, &made->limit);
    *command = made;
    return STATUS_OK;
}

void command_free(struct running_command *command)
{
    struct ev_loop *loop = command->config.loop;
    /* Once it has been reaped, its id is not ours. */
    if (ev_is_active(&command->child) && !ev_is_pending(&command->child)) {
        kill(-command->child.pid, SIGKILL);
    }
    ev_child_stop(loop, &command->child);
    ev_timer_stop(loop, &command->limit);
    ev_io_stop(loop, &command->output_pipe);
    ev_io_stop(loop, &command->messages_pipe);
    close(command->output_pipe.fd);
    close(command->messages_pipe.fd);
    buffer_release(&command->output);
    buffer_release(&command->messages);
    free(command);
}

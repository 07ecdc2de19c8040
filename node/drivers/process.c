#include "node/drivers/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "node/drivers/brood.h"
#include "node/drivers/spawn.h"
#include "node/say.h"
#include "proto/base/must.h"

#define PARENT_VARIABLE "SEULAD_PARENT_PID"

struct processes {
    struct ev_loop *loop;
    struct environment environment;
};

struct pid_text {
    char text[16];
};

static struct pid_text pid_text(pid_t pid)
{
    struct pid_text written;
    snprintf(written.text, sizeof written.text, "%d", pid);
    return written;
}

/* The kernel sends the signal when the thread that started us ends, which is the main one. */
void process_follow_parent(void)
{
    const char *parent = getenv(PARENT_VARIABLE);
    if (parent == NULL) {
        return;
    }
    MUST(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    if (strcmp(parent, pid_text(getppid()).text) != 0) {
        _exit(EXIT_FAILURE);
    }
    prctl(PR_SET_NAME, "seulad"); /* Rather than "exe". */
}

static void on_exit_of_child(struct ev_loop *loop, ev_child *watcher, int events)
{
    (void)events;
    struct offspring *offspring = watcher->data;
    if (watcher->rstatus != 0 || !offspring->is_stopping) {
        say_warning("%s %s", offspring->call.name, ending_of(watcher->rstatus).text);
    }
    ev_child_stop(loop, watcher);
    free(watcher);
    offspring_ended(offspring);
}

static enum status launch(void *self, struct offspring *offspring, struct error *error)
{
    struct processes *processes = self;
    const char *role = role_name(layer_role(offspring->call.layer));
    const char *words[] = {"seulad", "--name", offspring->call.name, "--role", role, NULL};
    pid_t pid;
    /* This is the running version, even after an upgrade has replaced its file. */
    int code = spawn("/proc/self/exe", words, &processes->environment, -1, -1, &pid);
    if (code != 0) {
        return FAIL(error, STATUS_SYSTEM, "cannot start a process: %s", strerror(code));
    }
    ev_child *watcher = offspring->body = must_allocate(sizeof *watcher);
    ev_child_init(watcher, on_exit_of_child, pid, 0);
    watcher->data = offspring;
    ev_child_start(processes->loop, watcher);
    return STATUS_OK;
}

static void stop(struct offspring *offspring, bool is_forced)
{
    const ev_child *watcher = offspring->body;
    if (!ev_is_pending(watcher)) { /* Once it has been reaped, its id is not ours. */
        kill(watcher->pid, is_forced ? SIGKILL : SIGTERM);
    }
}

static void free_processes(void *self)
{
    struct processes *processes = self;
    environment_release(&processes->environment);
    free(processes);
}

static void set_free_port(struct environment *environment, const char *name, struct address address)
{
    address.port = 0;
    environment_set(environment, name, address_text(&address).text);
}

struct backend process_driver_new(struct ev_loop *loop, const struct settings *settings)
{
    struct address loopback = {"127.0.0.1", settings->listen.port};
    if (address_is_ipv6(&settings->listen)) {
        strcpy(loopback.host, "::1");
    }
    struct processes *processes = must_allocate(sizeof *processes);
    const struct address *parent = is_wildcard(&settings->listen) ? &loopback : &settings->listen;
    *processes = (struct processes){loop, environment_for_nodes(settings, parent)};

    struct environment *environment = &processes->environment;
    environment_set(environment, PARENT_VARIABLE, pid_text(getpid()).text);
    if (settings_are_alone(settings)) {
        set_free_port(environment, "SEULA_LISTEN", loopback);
    } else {
        set_free_port(environment, "SEULA_LISTEN", settings->listen);
        set_free_port(environment, "SEULA_ADVERTISE", settings_own_address(settings));
    }
    return brood_new(loop, (struct breed){launch, stop, free_processes, processes},
                     settings_drain_ms(settings));
}

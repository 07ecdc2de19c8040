#include "bench/common/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/array.h"
#include "proto/base/must.h"

/* The keeper's descriptors. */
enum {
    LEASH = 3,
    LOG
};

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* The user's SEULA_ variables could join it to a real cluster. Its log begins with its id. */
static _Noreturn void become_server(const char *const *command, const char *folder)
{
    char **kept = environ;
    for (char **entry = environ; *entry != NULL; entry++) {
        *kept = *entry;
        kept += strncmp(*entry, "SEULA_", strlen("SEULA_")) != 0;
    }
    *kept = NULL;
    dprintf(LOG, "%d\n", (int)getpid());
    dup2(LOG, STDOUT_FILENO);
    dup2(LOG, STDERR_FILENO);
    closefrom(LEASH);
    if (chdir(folder) == 0) {
        execvp(command[0], (char *const *)command);
    }
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(1);
}

/* In a session of its own, it outlives a Ctrl-C. It must not hold another keeper's leash. */
static _Noreturn void keep_server(const char *const *command, const char *folder, int leash,
                                  int log)
{
    setsid();
    log = fcntl(log, F_DUPFD, LOG + 1);
    dup2(leash, LEASH);
    dup2(log, LOG);
    closefrom(LOG + 1);
    pid_t server = fork();
    if (server == 0) {
        become_server(command, folder);
    }
    close(LOG);
    int result = 1;
    if (server > 0) {
        while (read(LEASH, &(char){0}, 1) < 0 && errno == EINTR) {
        }
        kill(server, SIGTERM);
        waitpid(server, &result, 0);
    }
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    _exit(result != 0);
}

static void *read_log(void *argument)
{
    struct scratch *scratch = argument;
    for (char line[ERROR_MESSAGE_BYTES]; fgets(line, sizeof line, scratch->log) != NULL;) {
        fputs(scratch->shows_log ? line : "", stderr);
    }
    return NULL;
}

static bool end_keeper(const struct scratch *scratch)
{
    int result = 1;
    close(scratch->leash);
    waitpid(scratch->keeper, &result, 0);
    return result == 0;
}

static enum status await_readiness(struct scratch *scratch, const char *program, const char *ready,
                                   struct error *error)
{
    char line[ERROR_MESSAGE_BYTES] = "";
    bool is_alive = fgets(line, sizeof line, scratch->log) != NULL;
    scratch->pid = (pid_t)strtol(line, NULL, 10);
    const char *found = NULL;
    while (is_alive && ready != NULL && found == NULL) {
        is_alive = fgets(line, sizeof line, scratch->log) != NULL;
        found = strstr(line, ready);
    }
    if (!is_alive) {
        end_keeper(scratch);
        fclose(scratch->log);
        return FAIL(error, STATUS_SYSTEM, "%s did not start: %.*s", program,
                    (int)strcspn(line, "\n"), line);
    }
    const char *address = found == NULL ? "" : found + strlen(ready);
    snprintf(scratch->address, sizeof scratch->address, "%.*s",
             (int)strspn(address, "0123456789.:"), address);
    MUST(pthread_create(&scratch->reader, NULL, read_log, scratch) == 0);
    return STATUS_OK;
}

enum status scratch_start(struct scratch *scratch, const char *const *command, const char *ready,
                          bool shows_log, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/seula-bench-XXXXXX", parent != NULL ? parent : "/tmp");
    if (mkdtemp(folder) == NULL) {
        return FAIL(error, STATUS_SYSTEM, "cannot make %s: %s", folder, strerror(errno));
    }
    int leash[2];
    int log[2];
    MUST(pipe2(leash, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0);
    *scratch = (struct scratch){.keeper = fork(), .leash = leash[1], .shows_log = shows_log};
    if (scratch->keeper == 0) {
        keep_server(command, folder, leash[0], log[1]);
    }
    MUST(scratch->keeper > 0);
    close(leash[0]);
    close(log[1]);
    scratch->log = must_have(fdopen(log[0], "r"));
    const char *slash = strrchr(command[0], '/');
    return await_readiness(scratch, slash == NULL ? command[0] : slash + 1, ready, error);
}

char *scratch_program(const char *name)
{
    char self[PATH_MAX] = ""; /* The link names our folder even after a build has replaced us. */
    char *program;
    MUST(readlink("/proc/self/exe", self, sizeof self - 1) > 0 &&
         asprintf(&program, "%s/%s", dirname(self), name) >= 0);
    return program;
}

enum status scratch_start_seulad(struct scratch *scratch, const char *const *flags, bool shows_log,
                                 struct error *error)
{
    char *program = scratch_program("seulad");
    ARRAY(const char *) command = {0};
    MUST(ARRAY_PUSH(&command, program) && ARRAY_PUSH(&command, "--listen=127.0.0.1:0") &&
         ARRAY_PUSH(&command, "--http=off"));
    do {
        MUST(ARRAY_PUSH(&command, *flags));
    } while (*flags++ != NULL);
    enum status status = scratch_start(scratch, command.items, "listening on ", shows_log, error);
    ARRAY_RELEASE(&command);
    free(program);
    return status;
}

bool scratch_stop(struct scratch *scratch)
{
    bool is_clean = end_keeper(scratch);
    MUST(pthread_join(scratch->reader, NULL) == 0);
    fclose(scratch->log);
    return is_clean;
}

void scratch_find_ports(uint16_t *ports, size_t count)
{
    if (count == 0) {
        return;
    }
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    MUST(bind(probe, (struct sockaddr *)&address, size) == 0 &&
         getsockname(probe, (struct sockaddr *)&address, &size) == 0);
    ports[0] = ntohs(address.sin_port);
    scratch_find_ports(ports + 1, count - 1);
    close(probe);
}

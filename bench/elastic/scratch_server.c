#include "bench/elastic/scratch_server.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/must.h"

#define READY "listening on "

typedef ARRAY(char *) words;

static PRINTF_LIKE(2) void add_word(words *command, const char *format, ...)
{
    char *word = NULL;
    va_list values;
    va_start(values, format);
    MUST(vasprintf(&word, format, values) >= 0 && ARRAY_PUSH(command, word));
    va_end(values);
}

/* Those that differ from their initial values, so that seulad's own defaults hold for the rest. */
static void add_changes(words *pairs, const char *prefix, const struct parameter *table,
                        const void *values, size_t values_bytes)
{
    void *initial = must_allocate(MAX(values_bytes, 1));
    parameters_reset(table, initial);
    for (const struct parameter *row = table; row->name != NULL; row++) {
        struct buffer texts[2] = {0};
        parameter_write(row, values, &texts[0]);
        parameter_write(row, initial, &texts[1]);
        if (!bytes_equal(buffer_bytes(&texts[0]), buffer_bytes(&texts[1]))) {
            add_word(pairs, "%s%s=%s", prefix, row->name, buffer_text(&texts[0]));
        }
        buffer_release(&texts[0]);
        buffer_release(&texts[1]);
    }
    free(initial);
}

static void release_words(words *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    ARRAY_RELEASE(list);
}

static void add_tuning(words *command, const struct tuning *tuning)
{
    struct tuning general = *tuning;
    general.policy_settings_text[0] = '\0';
    add_changes(command, "--", tuning_parameters, &general, sizeof general);

    words pairs = {0};
    add_changes(&pairs, "", tuning_policy_parameters(tuning), tuning->policy_settings,
                tuning->policy->settings_bytes);
    struct buffer text = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        buffer_print(&text, "%s%s", i == 0 ? "" : " ", pairs.items[i]);
    }
    if (pairs.count > 0) {
        add_word(command, "--policy-settings=%s", buffer_text(&text));
    }
    buffer_release(&text);
    release_words(&pairs);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* The user's SEULA_ variables could join it to a real cluster. */
static _Noreturn void become_server(char **command, int log)
{
    char **kept = environ;
    for (char **entry = environ; *entry != NULL; entry++) {
        *kept = *entry;
        kept += strncmp(*entry, "SEULA_", strlen("SEULA_")) != 0;
    }
    *kept = NULL;
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execv(command[0], command);
    dprintf(log, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(1);
}

/* In a session of its own, it outlives a Ctrl-C. */
static _Noreturn void keep_server(words *command, int leash, int log)
{
    setsid();
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/seula-elastic-XXXXXX", parent != NULL ? parent : "/tmp");
    if (mkdtemp(folder) == NULL) {
        dprintf(log, "cannot make %s: %s\n", folder, strerror(errno));
        _exit(1);
    }
    add_word(command, "--data=%s/data", folder);
    MUST(ARRAY_PUSH(command, NULL));
    pid_t server = fork();
    if (server == 0) {
        become_server(command->items, log);
    }
    close(log);
    int result = 1;
    if (server > 0) {
        while (read(leash, &(char){0}, 1) < 0 && errno == EINTR) {
        }
        kill(server, SIGTERM);
        waitpid(server, &result, 0);
    }
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    _exit(result != 0);
}

static void *read_log(void *argument)
{
    struct scratch_server *server = argument;
    for (char line[ERROR_MESSAGE_BYTES]; fgets(line, sizeof line, server->log) != NULL;) {
        fputs(server->shows_log ? line : "", stderr);
    }
    return NULL;
}

static bool end_keeper(const struct scratch_server *server)
{
    int result = 1;
    close(server->leash);
    waitpid(server->keeper, &result, 0);
    return result == 0;
}

static enum status await_address(struct scratch_server *server, struct error *error)
{
    char line[ERROR_MESSAGE_BYTES] = "";
    while (fgets(line, sizeof line, server->log) != NULL) {
        const char *address = strstr(line, READY);
        if (address != NULL) {
            address += strlen(READY);
            snprintf(server->address, sizeof server->address, "%.*s",
                     (int)strspn(address, "0123456789.:"), address);
            MUST(pthread_create(&server->reader, NULL, read_log, server) == 0);
            return STATUS_OK;
        }
    }
    end_keeper(server);
    fclose(server->log);
    return FAIL(error, STATUS_SYSTEM, "seulad did not start: %.*s", (int)strcspn(line, "\n"), line);
}

enum status scratch_server_start(struct scratch_server *server, const struct options *options,
                                 const struct tuning *tuning, struct error *error)
{
    char self[PATH_MAX];
    int leash[2];
    int log[2];
    MUST(realpath("/proc/self/exe", self) != NULL && pipe2(leash, O_CLOEXEC) == 0 &&
         pipe2(log, O_CLOEXEC) == 0);
    words command = {0};
    add_word(&command, "%s/seulad", dirname(self));
    add_word(&command, "--listen=127.0.0.1:0");
    add_word(&command, "--http=off");
    add_word(&command, "--driver=process");
    add_word(&command, "--max-rate=%.12g", options->node_rate);
    add_tuning(&command, tuning);

    *server = (struct scratch_server){
        .keeper = fork(), .leash = leash[1], .shows_log = options->wants_history};
    if (server->keeper == 0) {
        close(leash[1]);
        close(log[0]);
        keep_server(&command, leash[0], log[1]);
    }
    MUST(server->keeper > 0);
    close(leash[0]);
    close(log[1]);
    release_words(&command);
    server->log = must_have(fdopen(log[0], "r"));
    return await_address(server, error);
}

enum status scratch_server_stop(struct scratch_server *server, struct error *error)
{
    bool is_clean = end_keeper(server);
    MUST(pthread_join(server->reader, NULL) == 0);
    fclose(server->log);
    return is_clean
               ? STATUS_OK
               : FAIL(error, STATUS_SYSTEM, "seulad did not stop cleanly; --history shows its log");
}

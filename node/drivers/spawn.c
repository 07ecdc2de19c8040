#include "node/drivers/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/must.h"

static void unset(struct environment *environment, const char *name)
{
    size_t size = strlen(name);
    size_t kept = 0;
    for (size_t i = 0; i < environment->variables.count; i++) {
        char *variable = environment->variables.items[i];
        if (variable != NULL && strncmp(variable, name, size) == 0 && variable[size] == '=') {
            free(variable);
        } else {
            environment->variables.items[kept++] = variable;
        }
    }
    environment->variables.count = kept;
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    unset(environment, name);
    char **last = &environment->variables.items[environment->variables.count - 1];
    MUST(asprintf(last, "%s=%s", name, value) >= 0 && ARRAY_PUSH(&environment->variables, NULL));
}

struct environment environment_for_nodes(const struct settings *settings,
                                         const struct address *parent)
{
    struct environment environment = {0};
    for (char **variable = environ; *variable != NULL; variable++) {
        MUST(ARRAY_PUSH(&environment.variables, must_have(strdup(*variable))));
    }
    MUST(ARRAY_PUSH(&environment.variables, NULL));
    struct buffer value = {0};
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        unset(&environment, setting_variable(&setting).text);
        buffer_clear(&value);
        if (setting_bequeath(&setting, settings, &value)) {
            environment_set(&environment, setting_variable(&setting).text, buffer_text(&value));
        }
    }
    buffer_release(&value);
    unset(&environment, "NOTIFY_SOCKET"); /* They must not speak to systemd in our name. */
    environment_set(&environment, "SEULA_HTTP", "off");
    if (settings_are_alone(settings)) {
        environment_set(&environment, "SEULA_JOIN", address_text(parent).text);
    }
    return environment;
}

void environment_release(struct environment *environment)
{
    for (size_t i = 0; i < environment->variables.count; i++) {
        free(environment->variables.items[i]);
    }
    ARRAY_RELEASE(&environment->variables);
}

int spawn(const char *path, const char *const *words, const struct environment *environment,
          int output, int messages, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    MUST(posix_spawn_file_actions_init(&actions) == 0 &&
         (output < 0 || posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0) &&
         (messages < 0 ||
          posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO) == 0) &&
         posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
         posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) == 0);

    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    short flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
    MUST(posix_spawnattr_init(&attributes) == 0 &&
         posix_spawnattr_setflags(&attributes, flags) == 0 &&
         posix_spawnattr_setsigdefault(&attributes, &all) == 0 &&
         posix_spawnattr_setsigmask(&attributes, &none) == 0);

    int code = posix_spawn(pid, path, &actions, &attributes, (char *const *)words,
                           environment->variables.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

struct ending ending_of(int status)
{
    struct ending ending;
    if (WIFEXITED(status)) {
        snprintf(ending.text, sizeof ending.text, "exited with %d", WEXITSTATUS(status));
    } else {
        snprintf(ending.text, sizeof ending.text, "was ended by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    }
    return ending;
}

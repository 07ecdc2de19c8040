#include "tests/unit/client/live.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/must.h"

void live_start_server(struct live *live)
{
    int log[2];
    posix_spawn_file_actions_t actions;
    char *arguments[] = {SEULAD_PATH, "--listen",   live->address, "--http=off",
                         "--data",    live->folder, NULL};
    MUST(pipe2(log, O_CLOEXEC) == 0 && posix_spawn_file_actions_init(&actions) == 0 &&
         posix_spawn_file_actions_adddup2(&actions, log[1], STDERR_FILENO) == 0 &&
         posix_spawn(&live->server, SEULAD_PATH, &actions, NULL, arguments, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(log[1]);
    live->log = must_have(fdopen(log[0], "r"));
    char line[512];
    const char *ready = NULL;
    while (ready == NULL) {
        ready = strstr(must_have(fgets(line, sizeof line, live->log)), "listening on");
    }
    MUST(sscanf(ready, "listening on %63s", live->address) == 1);
}

int live_set_up(void **state)
{
    struct live *live = *state = must_allocate(sizeof *live);
    snprintf(live->folder, sizeof live->folder, P_tmpdir "/seula-test-XXXXXX");
    must_have(mkdtemp(live->folder));
    snprintf(live->address, sizeof live->address, "127.0.0.1:0");
    live_start_server(live);
    assert_ok(seula_error_new(&live->error));
    assert_ok(seula_event_new(&live->event));
    assert_ok(seula_connect(live->address, NULL, &live->client, live->error));
    return 0;
}

int live_end_server(struct live *live, int signal)
{
    /* A SIGCONT that came second could meet LeakSanitizer stopping the threads, and hang it. */
    MUST((signal == SIGKILL || kill(live->server, SIGCONT) == 0) &&
         kill(live->server, signal) == 0);
    for (char line[512]; fgets(line, sizeof line, live->log) != NULL;) {
        fputs(line, stderr);
    }
    int status;
    MUST(waitpid(live->server, &status, 0) == live->server);
    live->server = 0;
    fclose(live->log);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts;
    (void)kind;
    (void)walk;
    return remove(path);
}

int live_tear_down(void **state)
{
    struct live *live = *state;
    seula_close(live->client);
    seula_event_free(live->event);
    seula_error_free(live->error);
    /* A sanitizer's report in the server shows in its status. */
    int status = live->server == 0 ? 0 : live_end_server(live, SIGTERM);
    MUST(nftw(live->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    free(live);
    return status;
}

seula_publisher *live_publisher(struct live *live)
{
    seula_publisher *publisher;
    assert_ok(seula_publisher_open(live->client, "s", NULL, &publisher, live->error));
    return publisher;
}

seula_options *live_options(const char *settings)
{
    seula_options *options;
    assert_ok(seula_options_new(&options));
    char name[32];
    char value[64];
    for (int size; sscanf(settings, " %31[^=]=%63s%n", name, value, &size) == 2; settings += size) {
        assert_ok(seula_options_set(options, name, value, NULL));
    }
    return options;
}

void live_reconnect(struct live *live, const char *settings)
{
    seula_options *options = live_options(settings);
    seula_close(live->client);
    assert_ok(seula_connect(live->address, options, &live->client, live->error));
    seula_options_free(options);
}

seula_status live_try_subscriber(struct live *live, const char *settings, const char *filter,
                                 seula_subscriber **subscriber)
{
    seula_options *options = live_options(settings);
    seula_status status = seula_subscriber_open(live->client, "s", &filter, filter != NULL, options,
                                                subscriber, live->error);
    seula_options_free(options);
    return status;
}

seula_subscriber *live_subscriber(struct live *live, const char *settings, const char *filter)
{
    seula_subscriber *subscriber;
    assert_ok(live_try_subscriber(live, settings, filter, &subscriber));
    return subscriber;
}

void live_publish(struct live *live, seula_publisher *publisher, int64_t n)
{
    seula_event_clear(live->event);
    assert_ok(seula_event_set_int(live->event, "n", n, live->error));
    assert_ok(seula_publish(publisher, live->event, PATIENCE_MS, live->error));
    assert_ok(seula_flush(publisher, PATIENCE_MS, live->error));
}

int64_t live_next(struct live *live, seula_subscriber *subscriber)
{
    int64_t n = -1;
    assert_ok(seula_next(subscriber, live->event, PATIENCE_MS, live->error));
    assert_ok(seula_event_get_int(live->event, "n", &n, live->error));
    return n;
}

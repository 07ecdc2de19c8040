#include "node/drivers/thread.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "node/disk/quiet_thread.h"
#include "node/drivers/brood.h"
#include "node/say.h"
#include "node/turns.h"
#include "proto/base/must.h"

struct threads {
    struct ev_loop *loop;
    const struct settings *settings;
    struct exchange *exchange;
    struct address_text parent;
    uint64_t made_count;
};

/* The main thread makes it, with its loop and its mailbox, and frees it after the join. */
struct thread {
    const struct threads *threads;
    struct offspring *offspring;
    pthread_t id;
    struct switchboard_config config;
    struct mailbox *mailbox;
    struct turns turns;

    ev_async is_to_stop; /* On its own loop. */
    atomic_bool is_forced;
    ev_async has_ended; /* On the main loop. */
};

static void receive(void *owner)
{
    struct thread *thread = owner;
    mailbox_deliver(thread->mailbox, thread->turns.board);
}

static void begin_drain(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)events;
    struct thread *thread = watcher->data;
    turns_drain(&thread->turns,
                thread->is_forced ? 0 : settings_drain_ms(thread->threads->settings));
}

/* It never takes itself for an orphan: a parent that is silent is still there. */
static void *run(void *argument)
{
    struct thread *thread = argument;
    say_as(thread->config.cluster.name);
    pthread_setname_np(pthread_self(), thread->config.cluster.address.text);
    struct switchboard *board = switchboard_new(&thread->config);
    turns_start(&thread->turns, board);
    ev_run(thread->turns.loop, 0);
    turns_stop(&thread->turns);
    switchboard_end_remote(board, &(struct error){STATUS_UNAVAILABLE, "its thread has stopped"});
    switchboard_free(board);
    mailbox_close(thread->mailbox);
    ev_async_send(thread->threads->loop, &thread->has_ended);
    return NULL;
}

static void free_thread(struct thread *thread)
{
    ev_async_stop(thread->threads->loop, &thread->has_ended);
    ev_loop_destroy(thread->turns.loop);
    free(thread);
}

static void join(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)events;
    struct thread *thread = watcher->data;
    struct offspring *offspring = thread->offspring;
    pthread_join(thread->id, NULL);
    free_thread(thread);
    offspring_ended(offspring);
}

static void configure(struct thread *thread, uint64_t number)
{
    const struct driver_call *call = &thread->offspring->call;
    thread->config = turns_usual_config(thread->threads->settings);
    thread->config.read_process_cpu_ns = thread->config.read_cpu_ns;
    thread->config.read_resident_bytes = NULL;
    struct cluster_config *cluster = &thread->config.cluster;
    snprintf(cluster->address.text, sizeof cluster->address.text, "thread-%" PRIu64, number);
    cluster->disk = cluster->seed | 1;
    cluster->roles = ROLE_BIT(layer_role(call->layer));
    cluster->name = call->name;
    cluster->parent = thread->threads->parent.text;
    thread->mailbox = mailbox_open(thread->threads->exchange, thread->turns.loop, cluster);
}

static enum status launch(void *self, struct offspring *offspring, struct error *error)
{
    struct threads *threads = self;
    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV | EVBACKEND_EPOLL);
    if (loop == NULL) {
        return FAIL(error, STATUS_SYSTEM, "cannot make a thread's loop: too many open files");
    }
    struct thread *thread = offspring->body = must_allocate(sizeof *thread);
    *thread = (struct thread){.threads = threads,
                              .offspring = offspring,
                              .turns = {.loop = loop, .receive = receive, .owner = thread}};
    configure(thread, ++threads->made_count);
    ev_async_init(&thread->is_to_stop, begin_drain);
    ev_async_init(&thread->has_ended, join);
    thread->is_to_stop.data = thread->has_ended.data = thread;
    ev_async_start(loop, &thread->is_to_stop);
    ev_async_start(threads->loop, &thread->has_ended);
    int code = quiet_thread_start(&thread->id, run, thread);
    if (code != 0) {
        mailbox_close(thread->mailbox);
        free_thread(thread);
        return FAIL(error, STATUS_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    return STATUS_OK;
}

static void stop(struct offspring *offspring, bool is_forced)
{
    struct thread *thread = offspring->body;
    thread->is_forced = is_forced;
    ev_async_send(thread->turns.loop, &thread->is_to_stop);
}

struct backend thread_driver_new(struct ev_loop *loop, const struct settings *settings,
                                 struct exchange *exchange)
{
    struct address parent = settings_own_address(settings);
    struct threads *threads = must_allocate(sizeof *threads);
    *threads = (struct threads){loop, settings, exchange, address_text(&parent), 0};
    return brood_new(loop, (struct breed){launch, stop, free, threads},
                     settings_drain_ms(settings));
}

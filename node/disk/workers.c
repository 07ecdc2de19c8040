#include "node/disk/workers.h"

#include "node/disk/jobs.h"
#include "node/disk/quiet_thread.h"
#include "proto/base/fifo.h"
#include "proto/base/must.h"

/* They mostly wait for the disk, and a disk serves many syncs at once faster than in turn. */
enum {
    THREADS_MAX = 16
};

struct workers {
    struct ev_loop *loop;
    struct folder *folder;
    void (*finish)(void *owner, struct disk_job *job);
    void *owner;
    ev_async has_done;
    pthread_t threads[THREADS_MAX];
    size_t thread_count;
    size_t jobs_out;

    pthread_mutex_t mutex; /* For all that follows. */
    pthread_cond_t has_work;
    FIFO(struct disk_job *) waiting;
    FIFO(struct disk_job *) done;
    bool stopping;
};

static void *work(void *argument)
{
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->mutex);
    while (!workers->stopping) {
        if (workers->waiting.count == 0) {
            pthread_cond_wait(&workers->has_work, &workers->mutex);
            continue;
        }
        struct disk_job *job = FIFO_FIRST(&workers->waiting);
        FIFO_DROP(&workers->waiting);
        pthread_mutex_unlock(&workers->mutex);
        job_run(workers->folder, job);
        pthread_mutex_lock(&workers->mutex);
        MUST(FIFO_PUSH(&workers->done, job));
        pthread_mutex_unlock(&workers->mutex);
        ev_async_send(workers->loop, &workers->has_done);
        pthread_mutex_lock(&workers->mutex);
    }
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

static struct disk_job *take_done(struct workers *workers)
{
    struct disk_job *job = NULL;
    pthread_mutex_lock(&workers->mutex);
    if (workers->done.count > 0) {
        job = FIFO_FIRST(&workers->done);
        FIFO_DROP(&workers->done);
    }
    pthread_mutex_unlock(&workers->mutex);
    return job;
}

static void finish_jobs(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)events;
    struct workers *workers = watcher->data;
    for (struct disk_job *job; (job = take_done(workers)) != NULL;) {
        workers->jobs_out--;
        workers->finish(workers->owner, job);
    }
}

struct workers *workers_new(struct ev_loop *loop, struct folder *folder,
                            void (*finish)(void *owner, struct disk_job *job), void *owner)
{
    struct workers *workers = must_allocate(sizeof *workers);
    *workers = (struct workers){.loop = loop,
                                .folder = folder,
                                .finish = finish,
                                .owner = owner,
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER};
    ev_async_init(&workers->has_done, finish_jobs);
    workers->has_done.data = workers;
    ev_async_start(loop, &workers->has_done);
    return workers;
}

void workers_free(struct workers *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->mutex);
    for (size_t i = 0; i < workers->thread_count; i++) {
        pthread_join(workers->threads[i], NULL);
    }
    ev_async_stop(workers->loop, &workers->has_done);
    for (size_t i = 0; i < workers->waiting.count; i++) {
        disk_job_free(FIFO_AT(&workers->waiting, i));
    }
    for (struct disk_job *job; (job = take_done(workers)) != NULL;) {
        disk_job_free(job);
    }
    FIFO_RELEASE(&workers->waiting);
    FIFO_RELEASE(&workers->done);
    free(workers);
}

static void add_thread(struct workers *workers)
{
    workers->thread_count +=
        quiet_thread_start(&workers->threads[workers->thread_count], work, workers) == 0;
    MUST(workers->thread_count > 0);
}

void workers_submit(struct workers *workers, struct disk_job *job)
{
    if (++workers->jobs_out > workers->thread_count && workers->thread_count < THREADS_MAX) {
        add_thread(workers);
    }
    pthread_mutex_lock(&workers->mutex);
    MUST(FIFO_PUSH(&workers->waiting, job));
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_signal(&workers->has_work);
}

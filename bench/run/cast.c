#include "bench/run/cast.h"

#include "bench/common/progress.h"
#include "bench/run/stamp.h"
#include "proto/base/must.h"

enum {
    RECEIVE_TIMEOUT_MS = 100,

    /* Past this rate the clock would cost too much, so a sample of the deliveries is timed. Its
     * step is prime, so as not to keep time with bursts or batches. */
    ALL_TIMED_RATE_MAX = 200000,
    TIMED_EVERY = 17
};

struct listener {
    struct stage *stage;
    void *subscriber;
    pthread_t thread;
    atomic_bool has_failed;
    struct error failure;
};

static void *listen_on(void *argument)
{
    struct listener *listener = argument;
    struct stage *stage = listener->stage;
    while (!stage->is_stopping && !listener->has_failed) {
        enum status status =
            stage->system->receive(listener->subscriber, RECEIVE_TIMEOUT_MS, &listener->failure);
        if (status != STATUS_OK && status != STATUS_TIMEOUT) {
            listener->has_failed = true;
        }
    }
    sem_post(&stage->news);
    return NULL;
}

static enum status add_listener(struct cast *cast, struct error *error)
{
    struct stage *stage = &cast->stage;
    size_t number = cast->listener_count;
    progress_show("%s: opening subscriber %zu", stage->plan->label, number + 1);
    struct receiver *receiver = &stage->receivers[number];
    struct subscription subscription = {number, NULL, receiver->share->filter_count, receiver};
    if (subscription.filter_count > 0) {
        subscription.filters = (const char *const *)stage->plan->workload->filters.items +
                               receiver->share->first_filter;
    }
    struct listener *listener = &cast->listeners[number];
    listener->stage = stage;
    enum status status =
        stage->system->subscribe(cast->session, &subscription, &listener->subscriber, error);
    if (status != STATUS_OK) {
        return status;
    }
    cast->listener_count++;
    MUST(stage->system->receive == NULL ||
         pthread_create(&listener->thread, NULL, listen_on, listener) == 0);
    return load_check_signals(error);
}

static void *allocate_lines(size_t size)
{
    size = MAX(size, CACHE_LINE_BYTES);
    return memset(must_have(aligned_alloc(CACHE_LINE_BYTES, size)), 0, size);
}

/* It is random, so that nothing on the way can compress it. */
static struct bytes make_payload(size_t size)
{
    uint8_t *payload = must_allocate(size);
    struct random random = {size};
    for (size_t i = 0; i < size; i++) {
        payload[i] = (uint8_t)random_next(&random);
    }
    return bytes_of(payload, size);
}

static void set_stage(struct stage *stage, const struct oracle *oracle)
{
    const struct plan *plan = stage->plan;
    bool is_gentle = plan->pace != NULL || (plan->rate > 0 && plan->rate <= ALL_TIMED_RATE_MAX);
    stage->timed_every = is_gentle ? 1 : TIMED_EVERY;
    stage->payload = make_payload(plan->payload_bytes);
    stage->senders = allocate_lines(plan->publishers * sizeof(struct sender));
    stage->receivers = allocate_lines(plan->subscribers * sizeof(struct receiver));
    MUST(sem_init(&stage->news, 0, 0) == 0);
    for (size_t i = 0; i < plan->subscribers; i++) {
        receiver_open(&stage->receivers[i], stage, oracle_share(oracle, i));
    }
}

enum status cast_new(const struct system *system, void *settings, const struct plan *plan,
                     const struct oracle *oracle, struct cast **cast, struct error *error)
{
    MUST(plan->payload_bytes >= STAMP_BYTES && plan->publishers > 0);
    void *session = NULL;
    enum status status = system->open(settings, plan, &session, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct cast *made = allocate_lines(sizeof *made);
    made->stage.system = system;
    made->stage.plan = plan;
    made->session = session;
    made->listeners = must_allocate((plan->subscribers + 1) * sizeof(struct listener));
    set_stage(&made->stage, oracle);
    while (status == STATUS_OK && made->listener_count < plan->subscribers) {
        status = add_listener(made, error);
    }
    while (status == STATUS_OK && made->sender_count < plan->publishers) {
        size_t number = made->sender_count++;
        status = sender_open(&made->stage.senders[number], &made->stage, session, number, error);
    }
    *cast = status == STATUS_OK ? made : NULL;
    if (status != STATUS_OK) {
        cast_free(made, &(struct faults){0});
    }
    return status;
}

void cast_free(struct cast *cast, struct faults *faults)
{
    struct stage *stage = &cast->stage;
    progress_clear();
    stage->is_stopping = true;
    for (size_t i = 0; stage->system->receive != NULL && i < cast->listener_count; i++) {
        MUST(pthread_join(cast->listeners[i].thread, NULL) == 0);
    }
    for (size_t i = 0; i < cast->sender_count; i++) {
        sender_close(&stage->senders[i]);
    }
    for (size_t i = 0; i < cast->listener_count; i++) {
        stage->system->unsubscribe(cast->listeners[i].subscriber);
    }
    stage->system->close(cast->session);
    for (size_t i = 0; i < stage->plan->subscribers; i++) {
        receiver_add_faults(&stage->receivers[i], true, faults);
        receiver_release(&stage->receivers[i]);
    }
    sem_destroy(&stage->news);
    free((void *)stage->payload.data);
    free(stage->senders);
    free(stage->receivers);
    free(cast->listeners);
    free(cast);
}

enum status cast_check(const struct cast *cast, struct error *error)
{
    for (size_t i = 0; i < cast->sender_count; i++) {
        const struct sender *sender = &cast->stage.senders[i];
        if (sender->is_done && sender->failure.status != STATUS_OK) {
            return FAIL(error, sender->failure.status, "publisher %zu: %s", i + 1,
                        sender->failure.message);
        }
    }
    for (size_t i = 0; i < cast->listener_count; i++) {
        const struct listener *listener = &cast->listeners[i];
        if (listener->has_failed) {
            return FAIL(error, listener->failure.status, "subscriber %zu: %s", i + 1,
                        listener->failure.message);
        }
    }
    return STATUS_OK;
}

struct tally cast_tally(const struct cast *cast)
{
    const struct stage *stage = &cast->stage;
    struct tally tally = {0};
    for (size_t i = 0; i < cast->sender_count; i++) {
        const struct sender *sender = &stage->senders[i];
        tally.is_sending |= !sender->is_done; /* First, so that `turn` is then final. */
        tally.is_resting |= sender->is_resting;
        tally.published += sender->turn - first_turn(stage->plan, i);
        tally.acknowledged += sender->acknowledged;
    }
    for (size_t i = 0; i < cast->listener_count; i++) {
        tally.delivered += stage->receivers[i].delivered;
        receiver_add_faults(&stage->receivers[i], false, &tally.faults);
    }
    return tally;
}

bool cast_is_drained(const struct cast *cast)
{
    const struct stage *stage = &cast->stage;
    for (size_t i = 0; i < cast->listener_count; i++) {
        for (size_t k = 0; k < cast->sender_count; k++) {
            if (receiver_awaited(&stage->receivers[i], k) < stage->senders[k].turn) {
                return false;
            }
        }
    }
    return true;
}

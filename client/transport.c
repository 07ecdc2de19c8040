#include "client/transport.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>
#include <zmq.h>

enum {
    SERVER_SILENCE_MS = 16000,
    LINGER_MS = 500,
    LENT_MS = 10
};

struct line {
    struct dealer dealer;
    bool has_sent; /* Since it last received, which may have used up the socket's edge. */
};

struct seeds {
    struct address_text addresses[SEEDS_MAX];
    const char *texts[SEEDS_MAX];
    size_t count;
};

static void wake(void *host)
{
    struct transport *transport = host;
    if (transport->is_serving) {
        transport->is_due = true;
    } else {
        eventfd_write(transport->wakeup, 1);
    }
}

/* `line_count` if there is none. */
static size_t find_line(const struct transport *transport, uint64_t peer)
{
    size_t i = 0;
    while (i < transport->line_count && transport->lines[i]->dealer.config.peer != peer) {
        i++;
    }
    return i;
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct transport *transport = host;
    size_t i = find_line(transport, peer);
    if (i == transport->line_count) {
        return;
    }
    struct line *line = transport->lines[i];
    dealer_send(&line->dealer, frame);
    line->has_sent = true;
    if (!transport->is_serving && dealer_has_input(&line->dealer)) {
        wake(transport);
    }
}

static void lose(void *owner, uint64_t peer, const struct error *reason)
{
    links_end_peer(((struct transport *)owner)->session.links, peer, reason);
}

static void receive(void *owner, uint64_t peer, struct slice encoded)
{
    struct transport *transport = owner;
    struct frame frame;
    struct error reason;
    if (frame_decode(encoded, &frame, &reason) == STATUS_OK) {
        session_receive(&transport->session, peer, &frame, transport->now_ms);
    } else {
        lose(transport, peer, &reason);
    }
}

/* Out of memory, the peer is one that never answers. */
static uint64_t dial(void *host, const char *address)
{
    struct transport *transport = host;
    struct dealer_config config = {
        .context = transport->context,
        .peer = ++transport->last_peer,
        .keys = transport->keys.server[0] == '\0' ? NULL : &transport->keys,
        .has_proven_keys = transport->session.has_connected,
        .receive = receive,
        .lose = lose,
        .owner = transport,
    };
    struct line *line = calloc(1, sizeof *line);
    if (line != NULL) {
        transport->lines[transport->line_count++] = line;
        dealer_open(&line->dealer, &config, address);
    }
    wake(transport);
    return config.peer;
}

static void hang_up(void *host, uint64_t peer)
{
    struct transport *transport = host;
    size_t i = find_line(transport, peer);
    if (i < transport->line_count) {
        dealer_close(&transport->lines[i]->dealer, transport->is_stopping ? LINGER_MS : 0);
        free(transport->lines[i]);
        transport->lines[i] = transport->lines[--transport->line_count];
    }
}

static void take_turn(struct transport *transport, bool was_woken)
{
    if (was_woken) {
        eventfd_read(transport->wakeup, &(eventfd_t){0});
    }
    transport->is_serving = true;
    transport->is_due = false;
    uint64_t now_ms = transport->now_ms = steady_ms();
    uint64_t deadline_ms = session_step(&transport->session, now_ms);
    for (size_t i = 0; i < transport->line_count; i++) {
        if (dealer_receive(&transport->lines[i]->dealer)) {
            transport->is_due = true;
        }
        transport->lines[i]->has_sent = false;
    }
    for (size_t i = 0; i < transport->line_count; i++) {
        const struct line *line = transport->lines[i];
        transport->is_due |= line->has_sent && dealer_has_input(&line->dealer);
    }
    transport->is_serving = false;
    transport->deadline_ms = transport->is_due ? now_ms : deadline_ms;
}

/* Lets go of the mutex until a turn is due, or for at most so long. True if `wakeup` was written.
 */
static bool await_turn(struct transport *transport, uint64_t most_ms)
{
    struct pollfd descriptors[1 + 2 * CONTACTS_MAX];
    size_t count = 0;
    descriptors[count++] = (struct pollfd){transport->wakeup, POLLIN, 0};
    for (size_t i = 0; i < transport->line_count; i++, count += 2) {
        dealer_describe(&transport->lines[i]->dealer, &descriptors[count]);
    }
    uint64_t left_ms = transport->deadline_ms - MIN(steady_ms(), transport->deadline_ms);
    pthread_mutex_unlock(&transport->mutex);
    int ready = poll(descriptors, count, (int)MIN(MIN(left_ms, most_ms), (uint64_t)INT32_MAX));
    pthread_mutex_lock(&transport->mutex);
    return ready > 0 && descriptors[0].revents != 0;
}

static void keep_away(struct transport *transport)
{
    uint64_t now_ms;
    while ((now_ms = steady_ms()) < transport->lent_until_ms || transport->has_guest) {
        transport->awaits_guest = now_ms >= transport->lent_until_ms;
        struct patience patience = patience_of(transport->awaits_guest ? -1 : LENT_MS);
        wait_on(&transport->recalled, &transport->mutex, &patience);
    }
    transport->awaits_guest = false;
}

static void *serve(void *argument)
{
    struct transport *transport = argument;
    pthread_mutex_lock(&transport->mutex);
    for (keep_away(transport); !transport->is_stopping; keep_away(transport)) {
        transport->is_polling = true;
        bool was_woken = await_turn(transport, UINT64_MAX);
        transport->is_polling = false;
        take_turn(transport, was_woken);
        if (transport->knocker != NULL) {
            transport->lent_until_ms = transport->now_ms + LENT_MS;
            pthread_cond_broadcast(transport->knocker);
        }
    }
    pthread_mutex_unlock(&transport->mutex);
    return NULL;
}

bool transport_visit(struct transport *transport, pthread_cond_t *condition,
                     struct patience *patience)
{
    if (transport->is_polling) {
        transport->knocker = condition;
        bool has_waited = wait_on(condition, &transport->mutex, patience);
        transport->knocker = NULL;
        return has_waited;
    }
    uint64_t left_ms = patience_left_ms(patience);
    if (left_ms == 0) {
        return false;
    }
    transport->has_guest = true;
    take_turn(transport, await_turn(transport, left_ms));
    transport->has_guest = false;
    transport->lent_until_ms = transport->now_ms + LENT_MS;
    if (transport->awaits_guest) {
        pthread_cond_signal(&transport->recalled);
    }
    return true;
}

void transport_recall(struct transport *transport)
{
    if (transport->is_serving) {
        return;
    }
    if (transport->has_guest) {
        wake(transport);
    } else if (transport->lent_until_ms != 0) {
        transport->lent_until_ms = 0;
        pthread_cond_signal(&transport->recalled);
    }
}

static struct bytes trim(struct bytes text)
{
    while (text.size > 0 && text.data[0] == ' ') {
        text = bytes_after(text, 1);
    }
    while (text.size > 0 && text.data[text.size - 1] == ' ') {
        text.size--;
    }
    return text;
}

static enum status parse_seeds(const char *servers, struct seeds *seeds, struct error *error)
{
    seeds->count = 0;
    for (const char *at = servers; seeds->count < SEEDS_MAX; at++) {
        size_t size = strcspn(at, ",");
        struct address address;
        enum status status = address_parse(trim(bytes_of(at, size)), &address, error);
        if (status != STATUS_OK) {
            return status;
        }
        seeds->addresses[seeds->count] = address_text(&address);
        seeds->texts[seeds->count] = seeds->addresses[seeds->count].text;
        seeds->count++;
        at += size;
        if (*at == '\0') {
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_LIMIT, "a client can be given %d servers", SEEDS_MAX);
}

static enum status refuse_start(int code, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "cannot start the client: %s", zmq_strerror(code));
}

static enum status start(struct transport *transport, const struct seeds *seeds,
                         struct error *error)
{
    struct session *session = &transport->session;
    if (getrandom(&session->random, sizeof session->random, 0) != sizeof session->random ||
        (transport->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (transport->context = zmq_ctx_new()) == NULL) {
        return refuse_start(errno, error);
    }
    session->links = links_new(&(struct links_config){.role = ROLE_CLIENT,
                                                      .outlet = {send_frame, transport},
                                                      .seed = random_next(&session->random),
                                                      .silence_ms = SERVER_SILENCE_MS});
    if (session->links == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    session_begin(session, seeds->texts, seeds->count);
    int code = pthread_create(&transport->thread, NULL, serve, transport);
    transport->has_thread = code == 0;
    return code == 0 ? STATUS_OK : refuse_start(code, error);
}

enum status transport_open(struct transport *transport, const char *servers,
                           const struct curve_keys *keys, struct watcher watcher,
                           struct error *error)
{
    *transport = (struct transport){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .session = {.host = {{dial, hang_up, transport}, wake},
                                                .patience_ms = UINT64_MAX,
                                                .watcher = watcher},
                                    .keys = *keys,
                                    .wakeup = -1,
                                    .recalled = PTHREAD_COND_INITIALIZER};
    struct seeds seeds;
    enum status status = parse_seeds(servers, &seeds, error);
    if (status != STATUS_OK) {
        return status;
    }
    /* Threads begin with their maker's mask, and the program's signals are not theirs to take. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    status = start(transport, &seeds, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void transport_close(struct transport *transport)
{
    if (transport->has_thread) {
        pthread_mutex_lock(&transport->mutex);
        transport->is_stopping = true;
        transport_recall(transport);
        wake(transport);
        pthread_mutex_unlock(&transport->mutex);
        pthread_join(transport->thread, NULL);
    }
    session_release(&transport->session);
    while (transport->context != NULL && zmq_ctx_term(transport->context) != 0 && errno == EINTR) {
    }
    if (transport->wakeup >= 0) {
        close(transport->wakeup);
    }
    links_free(transport->session.links);
    explicit_bzero(&transport->keys, sizeof transport->keys);
    pthread_cond_destroy(&transport->recalled);
    pthread_mutex_destroy(&transport->mutex);
}

#include "client/transport.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>
#include <zmq.h>

#include "client/waiting.h"

enum {
    SERVER_SILENCE_MS = 16000,
    LINGER_MS = 500
};

void transport_wake(struct transport *transport)
{
    eventfd_write(transport->wakeup, 1);
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct transport *transport = host;
    struct dealer *dealer = &transport->dealers[peer - 1];
    dealer_send(dealer, frame);
    if (!transport->is_serving && (frame->kind == FRAME_OPEN || dealer_has_input(dealer))) {
        transport_wake(transport);
    }
}

static void wake_host(void *transport)
{
    transport_wake(transport);
}

static void lose(void *owner, uint64_t peer, const struct error *reason)
{
    links_end_peer(((struct transport *)owner)->links, (peer - 1) % SERVERS_MAX + 1, reason);
}

static void receive(void *owner, uint64_t peer, struct bytes encoded)
{
    struct frame frame;
    struct error reason;
    if (frame_decode((struct slice){.bytes = encoded}, &frame, &reason) == STATUS_OK) {
        links_receive(((struct transport *)owner)->links, (peer - 1) % SERVERS_MAX + 1, &frame);
    } else {
        lose(owner, peer, &reason);
    }
}

static void open_dealer(struct transport *transport, struct dealer *dealer, uint64_t peer)
{
    struct address_text address = dealer->address;
    dealer_open(dealer,
                &(struct dealer_config){.context = transport->context,
                                        .peer = peer,
                                        .receive = receive,
                                        .lose = lose,
                                        .owner = transport},
                address.text);
}

static void redial(void *host)
{
    struct transport *transport = host;
    struct dealer *dealer = &transport->dealers[transport->session.peer - 1];
    dealer_close(dealer, 0);
    open_dealer(transport, dealer, dealer->config.peer + SERVERS_MAX);
}

void transport_choose(struct transport *transport, uint64_t peer)
{
    for (size_t i = 0; i < transport->dealer_count; i++) {
        if (i + 1 != peer) {
            dealer_close(&transport->dealers[i], 0);
        }
    }
    transport->session.peer = peer;
    if (peer != 0) {
        session_begin(&transport->session);
    }
    transport_wake(transport);
}

/* Returns how long to wait. */
static int serve_once(struct transport *transport, struct pollfd *descriptors)
{
    transport->is_serving = true;
    uint64_t now_ms = steady_ms();
    /* Pings go first: a send can use up a socket's edge, and only a receive makes up for that. */
    uint64_t deadline_ms = transport->session.peer == 0 ? links_step(transport->links, now_ms)
                                                        : session_step(&transport->session, now_ms);
    for (size_t i = 0; i < transport->dealer_count; i++) {
        if (dealer_receive(&transport->dealers[i])) {
            deadline_ms = now_ms;
        }
        dealer_describe(&transport->dealers[i], &descriptors[2 * i]);
    }
    transport->is_serving = false;
    return deadline_ms == DEADLINE_NEVER ? -1 : (int)MIN(deadline_ms - now_ms, (uint64_t)INT32_MAX);
}

static void *serve(void *argument)
{
    struct transport *transport = argument;
    struct pollfd descriptors[1 + 2 * SERVERS_MAX] = {{transport->wakeup, POLLIN, 0}};
    pthread_mutex_lock(&transport->mutex);
    while (!transport->is_stopping) {
        int timeout_ms = serve_once(transport, descriptors + 1);
        pthread_mutex_unlock(&transport->mutex);
        if (poll(descriptors, 1 + 2 * transport->dealer_count, timeout_ms) > 0 &&
            descriptors[0].revents != 0) {
            eventfd_read(transport->wakeup, &(eventfd_t){0});
        }
        pthread_mutex_lock(&transport->mutex);
    }
    pthread_mutex_unlock(&transport->mutex);
    return NULL;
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

static enum status parse_servers(struct transport *transport, const char *servers,
                                 struct error *error)
{
    size_t count = 1;
    for (const char *at = servers; (at = strchr(at, ',')) != NULL; at++) {
        count++;
    }
    if (count > SERVERS_MAX) {
        return FAIL(error, STATUS_LIMIT, "a client can be given %d servers", SERVERS_MAX);
    }
    transport->dealers = calloc(count, sizeof *transport->dealers);
    if (transport->dealers == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    enum status status = STATUS_OK;
    for (const char *at = servers; transport->dealer_count < count && status == STATUS_OK;) {
        struct dealer *dealer = &transport->dealers[transport->dealer_count++];
        size_t size = strcspn(at, ",");
        struct address address = {0};
        status = address_parse(trim(bytes_of(at, size)), &address, error);
        dealer->address = address_text(&address);
        at += size + 1;
    }
    return status;
}

static enum status refuse_start(int code, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "cannot start the client: %s", zmq_strerror(code));
}

static enum status start(struct transport *transport, struct error *error)
{
    uint64_t seeds[2];
    if (getrandom(seeds, sizeof seeds, 0) != sizeof seeds ||
        (transport->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (transport->context = zmq_ctx_new()) == NULL) {
        return refuse_start(errno, error);
    }
    transport->links = links_new(&(struct links_config){.role = ROLE_CLIENT,
                                                        .outlet = {send_frame, transport},
                                                        .seed = seeds[0],
                                                        .silence_ms = SERVER_SILENCE_MS});
    transport->session = (struct session){
        .links = transport->links, .host = {redial, wake_host, transport}, .random = {seeds[1]}};
    enum status status = transport->links == NULL ? FAIL_NO_MEMORY(error) : STATUS_OK;
    for (size_t i = 0; i < transport->dealer_count && status == STATUS_OK; i++) {
        open_dealer(transport, &transport->dealers[i], i + 1);
    }
    if (status != STATUS_OK) {
        return status;
    }
    int code = pthread_create(&transport->thread, NULL, serve, transport);
    transport->has_thread = code == 0;
    return code == 0 ? STATUS_OK : refuse_start(code, error);
}

enum status transport_open(struct transport *transport, const char *servers, struct error *error)
{
    *transport = (struct transport){.mutex = PTHREAD_MUTEX_INITIALIZER, .wakeup = -1};
    enum status status = parse_servers(transport, servers, error);
    if (status != STATUS_OK) {
        return status;
    }
    /* Threads begin with their maker's mask, and the program's signals are not theirs to take. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    status = start(transport, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void transport_close(struct transport *transport)
{
    if (transport->has_thread) {
        pthread_mutex_lock(&transport->mutex);
        transport->is_stopping = true;
        session_release(&transport->session);
        pthread_mutex_unlock(&transport->mutex);
        transport_wake(transport);
        pthread_join(transport->thread, NULL);
    }
    for (size_t i = 0; i < transport->dealer_count; i++) {
        dealer_close(&transport->dealers[i], LINGER_MS);
    }
    while (transport->context != NULL && zmq_ctx_term(transport->context) != 0 && errno == EINTR) {
    }
    if (transport->wakeup >= 0) {
        close(transport->wakeup);
    }
    links_free(transport->links);
    free(transport->dealers);
    pthread_mutex_destroy(&transport->mutex);
}

#include "node/drivers/mailbox.h"

#include <pthread.h>
#include <stdatomic.h>

#include "proto/base/must.h"

/* Set in the number of each connection, which both ends know it by, and in none of the network's.
 */
#define PEER_THREAD (UINT64_C(1) << 62)

enum letter_kind {
    LETTER_CALL,
    LETTER_FRAME,
    LETTER_END,
};

struct letter {
    enum letter_kind kind;
    uint64_t peer;
    struct mailbox *caller; /* A reference, for LETTER_CALL. */
    struct kept_frame kept;
};

typedef ARRAY(struct letter) letters;

/* Our end of a connection. */
struct line {
    uint64_t peer;
    struct mailbox *far; /* A reference. */
};

struct exchange {
    pthread_mutex_t mutex;
    struct map mailboxes; /* By the hash of the address. */
    uint64_t dial_count;
};

/* It lasts beyond its closing, until no other refers to it. */
struct mailbox {
    struct exchange *exchange;
    uint64_t address;
    struct ev_loop *loop;
    struct outlet outside;
    struct guard outside_guard;
    struct map lines; /* By peer. */
    letters reading;

    atomic_size_t references;
    pthread_mutex_t mutex; /* For all that follows. */
    letters waiting;
    bool is_closed;
    ev_async has_mail;
};

struct exchange *exchange_new(void)
{
    struct exchange *exchange = must_allocate(sizeof *exchange);
    *exchange = (struct exchange){.mutex = PTHREAD_MUTEX_INITIALIZER};
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    if (exchange != NULL) {
        MUST(exchange->mailboxes.count == 0);
        map_release(&exchange->mailboxes);
        free(exchange);
    }
}

static struct mailbox *hold(struct mailbox *mailbox)
{
    if (mailbox != NULL) {
        atomic_fetch_add(&mailbox->references, 1);
    }
    return mailbox;
}

static void let_go(struct mailbox *mailbox)
{
    if (mailbox != NULL && atomic_fetch_sub(&mailbox->references, 1) == 1) {
        free(mailbox);
    }
}

static void release_letter(struct letter *letter)
{
    let_go(letter->caller);
    kept_frame_release(&letter->kept);
}

/* Takes what the letter holds. False if the mailbox is closed. */
static bool post(struct mailbox *to, struct letter letter)
{
    pthread_mutex_lock(&to->mutex);
    bool is_open = !to->is_closed;
    MUST(!is_open || ARRAY_PUSH(&to->waiting, letter));
    if (is_open && to->waiting.count == 1) {
        ev_async_send(to->loop, &to->has_mail); /* Under the lock, the loop is still there. */
    }
    pthread_mutex_unlock(&to->mutex);
    if (!is_open) {
        release_letter(&letter);
    }
    return is_open;
}

static void post_end(struct mailbox *to, uint64_t peer)
{
    post(to, (struct letter){.kind = LETTER_END, .peer = peer});
}

static void add_line(struct mailbox *mailbox, uint64_t peer, struct mailbox *far)
{
    struct line *line = must_allocate(sizeof *line);
    *line = (struct line){peer, hold(far)};
    MUST(map_put(&mailbox->lines, peer, line));
}

static void cut_line(struct line *line)
{
    post_end(line->far, line->peer);
    let_go(line->far);
    free(line);
}

static uint64_t dial(void *host, const char *address)
{
    struct mailbox *mailbox = host;
    struct exchange *exchange = mailbox->exchange;
    pthread_mutex_lock(&exchange->mutex);
    uint64_t peer = PEER_THREAD | exchange->dial_count++;
    struct mailbox *far =
        hold(map_get(&exchange->mailboxes, hash_bytes(bytes_from_text(address), 0)));
    pthread_mutex_unlock(&exchange->mutex);
    if (far != NULL && far != mailbox &&
        post(far, (struct letter){.kind = LETTER_CALL, .peer = peer, .caller = hold(mailbox)})) {
        add_line(mailbox, peer, far);
    } else {
        post_end(mailbox, peer);
    }
    let_go(far);
    return peer;
}

static void hang_up(void *host, uint64_t peer)
{
    struct mailbox *mailbox = host;
    struct line *line = map_get(&mailbox->lines, peer);
    if (line != NULL) {
        map_remove(&mailbox->lines, peer);
        cut_line(line);
    }
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct mailbox *mailbox = host;
    if ((peer & PEER_THREAD) == 0) {
        mailbox->outside.send(mailbox->outside.host, peer, frame);
        return;
    }
    const struct line *line = map_get(&mailbox->lines, peer);
    if (line == NULL) {
        if (frame->kind != FRAME_CLOSE) {
            post_end(mailbox, peer);
        }
        return;
    }
    struct letter letter = {.kind = LETTER_FRAME, .peer = peer};
    MUST(frame_keep(&letter.kept, frame));
    post(line->far, letter); /* If it has closed, it has posted the end. */
}

/* A node in another process could not reach the threads. */
static bool permits(void *host, uint64_t peer, enum right right, struct bytes stream)
{
    const struct guard *outside = &((struct mailbox *)host)->outside_guard;
    return peer == PEER_SELF || (peer & PEER_THREAD) != 0 ||
           (right != RIGHT_NODE && outside->permits(outside->host, peer, right, stream));
}

static void on_mail(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
}

struct mailbox *mailbox_open(struct exchange *exchange, struct ev_loop *loop,
                             struct cluster_config *config)
{
    struct mailbox *mailbox = must_allocate(sizeof *mailbox);
    *mailbox = (struct mailbox){.exchange = exchange,
                                .address = address_hash(&config->address),
                                .loop = loop,
                                .outside = config->outlet,
                                .outside_guard = config->guard,
                                .references = 1,
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    ev_async_init(&mailbox->has_mail, on_mail);
    ev_async_start(loop, &mailbox->has_mail);
    config->outlet = (struct outlet){send_frame, mailbox};
    config->dialler = (struct dialler){dial, hang_up, mailbox};
    config->guard = (struct guard){permits, mailbox};

    pthread_mutex_lock(&exchange->mutex);
    MUST(map_put(&exchange->mailboxes, mailbox->address, mailbox));
    pthread_mutex_unlock(&exchange->mutex);
    return mailbox;
}

void mailbox_close(struct mailbox *mailbox)
{
    if (mailbox == NULL) {
        return;
    }
    pthread_mutex_lock(&mailbox->exchange->mutex);
    map_remove(&mailbox->exchange->mailboxes, mailbox->address);
    pthread_mutex_unlock(&mailbox->exchange->mutex);
    pthread_mutex_lock(&mailbox->mutex);
    mailbox->is_closed = true;
    pthread_mutex_unlock(&mailbox->mutex);
    ev_async_stop(mailbox->loop, &mailbox->has_mail);

    for (size_t i = 0; i < mailbox->waiting.count; i++) {
        struct letter *letter = &mailbox->waiting.items[i];
        if (letter->kind == LETTER_CALL) {
            post_end(letter->caller, letter->peer);
        }
        release_letter(letter);
    }
    size_t place = 0;
    for (struct line *line; (line = map_next(&mailbox->lines, &place)) != NULL;) {
        cut_line(line);
    }
    map_release(&mailbox->lines);
    ARRAY_RELEASE(&mailbox->waiting);
    ARRAY_RELEASE(&mailbox->reading);
    let_go(mailbox);
}

static void read_letter(struct mailbox *mailbox, struct letter *letter, struct switchboard *board)
{
    if (letter->kind == LETTER_CALL) {
        add_line(mailbox, letter->peer, letter->caller);
    } else if (letter->kind == LETTER_END) {
        hang_up(mailbox, letter->peer);
        switchboard_end_peer(board, letter->peer,
                             &(struct error){STATUS_UNAVAILABLE, "its thread has hung up"});
    } else if (map_get(&mailbox->lines, letter->peer) != NULL) {
        switchboard_take(board, letter->peer, &letter->kept.frame);
    }
}

void mailbox_deliver(struct mailbox *mailbox, struct switchboard *board)
{
    pthread_mutex_lock(&mailbox->mutex);
    letters come = mailbox->waiting;
    mailbox->waiting = mailbox->reading;
    pthread_mutex_unlock(&mailbox->mutex);
    for (size_t i = 0; i < come.count; i++) {
        read_letter(mailbox, &come.items[i], board);
        release_letter(&come.items[i]);
    }
    come.count = 0;
    mailbox->reading = come;
}

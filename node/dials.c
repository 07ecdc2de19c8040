#include "node/dials.h"

#include "proto/base/must.h"

enum {
    LINGER_MS = 250
};

struct dial {
    struct dealer dealer;
    ev_io readable[2];
    bool is_dirty;
};

static void mark_dirty(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    (void)events;
    ((struct dial *)watcher->data)->is_dirty = true;
}

static void stop_watching(const struct dials *dials, struct dial *dial)
{
    for (size_t i = 0; i < COUNT_OF(dial->readable); i++) {
        ev_io_stop(dials->loop, &dial->readable[i]);
    }
}

static uint64_t add_dial(void *host, const char *address)
{
    struct dials *dials = host;
    struct dial *dial = must_allocate(sizeof *dial);
    MUST(ARRAY_PUSH(&dials->open, dial));
    struct dealer_config config = dials->config;
    config.peer = PEER_DIALLED | dials->made_count++;
    dealer_open(&dial->dealer, &config, address);
    dial->is_dirty = true;
    struct pollfd descriptors[COUNT_OF(dial->readable)];
    dealer_describe(&dial->dealer, descriptors);
    for (size_t i = 0; i < COUNT_OF(descriptors) && descriptors[i].fd >= 0; i++) {
        ev_io_init(&dial->readable[i], mark_dirty, descriptors[i].fd, EV_READ);
        dial->readable[i].data = dial;
        ev_io_start(dials->loop, &dial->readable[i]);
    }
    return config.peer;
}

/* The count, if there is none. */
static size_t find_place(const struct dials *dials, uint64_t peer)
{
    size_t place = 0;
    while (place < dials->open.count && dials->open.items[place]->dealer.config.peer != peer) {
        place++;
    }
    return place;
}

static void remove_dial(struct dials *dials, size_t place, int linger_ms)
{
    MUST(place < dials->open.count);
    struct dial *dial = dials->open.items[place];
    dials->open.items[place] = dials->open.items[--dials->open.count];
    stop_watching(dials, dial);
    dealer_close(&dial->dealer, linger_ms);
    free(dial);
}

static void hang_up(void *host, uint64_t peer)
{
    remove_dial(host, find_place(host, peer), 0);
}

struct dialler dials_dialler(struct dials *dials)
{
    return (struct dialler){add_dial, hang_up, dials};
}

void dials_close(struct dials *dials)
{
    while (dials->open.count > 0) {
        remove_dial(dials, 0, LINGER_MS);
    }
    ARRAY_RELEASE(&dials->open);
}

void dials_send(struct dials *dials, uint64_t peer, const struct frame *frame)
{
    size_t place = find_place(dials, peer);
    if (place < dials->open.count) {
        dealer_send(&dials->open.items[place]->dealer, frame);
        dials->open.items[place]->is_dirty = true;
    }
}

/* A core may dial while it receives, but hangs up only in its step. */
void dials_poll(struct dials *dials)
{
    for (size_t i = 0; i < dials->open.count; i++) {
        struct dial *dial = dials->open.items[i];
        if (dial->is_dirty) {
            dial->is_dirty = false;
            bool has_more = dealer_receive(&dial->dealer);
            dial->is_dirty |= has_more;
            if (dial->dealer.socket == NULL) {
                stop_watching(dials, dial);
            }
        }
    }
}

bool dials_are_dirty(const struct dials *dials)
{
    bool is_dirty = false;
    for (size_t i = 0; i < dials->open.count; i++) {
        is_dirty |= dials->open.items[i]->is_dirty;
    }
    return is_dirty;
}

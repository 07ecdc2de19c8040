#include "node/etcd/transfers.h"

#include <stdlib.h>

#include "proto/base/must.h"

static void take_turn(struct transfers *transfers, curl_socket_t socket, int events)
{
    int running;
    curl_multi_socket_action(transfers->multi, socket, events, &running);
    transfers->moved(transfers->owner);
}

static void on_socket(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    take_turn(watcher->data, watcher->fd,
              (events & EV_READ ? CURL_CSELECT_IN : 0) |
                  (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    take_turn(watcher->data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *self, void *assigned)
{
    (void)easy;
    struct transfers *transfers = self;
    ev_io *watcher = assigned != NULL ? assigned : must_allocate(sizeof *watcher);
    ev_io_stop(transfers->loop, watcher);
    if (wanted == CURL_POLL_REMOVE) {
        free(watcher);
        return 0;
    }
    ev_io_init(watcher, on_socket, socket,
               (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0));
    watcher->data = transfers;
    ev_io_start(transfers->loop, watcher);
    curl_multi_assign(transfers->multi, socket, watcher);
    return 0;
}

static int set_timer(CURLM *multi, long timeout_ms, void *self)
{
    (void)multi;
    struct transfers *transfers = self;
    ev_timer_stop(transfers->loop, &transfers->timer);
    if (timeout_ms >= 0) {
        ev_timer_set(&transfers->timer, (double)timeout_ms / 1000, 0);
        ev_timer_start(transfers->loop, &transfers->timer);
    }
    return 0;
}

void transfers_open(struct transfers *transfers)
{
    MUST(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    ev_timer_init(&transfers->timer, on_timer, 0, 0);
    transfers->timer.data = transfers;
    CURLM *multi = transfers->multi = must_have(curl_multi_init());
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, transfers);
}

void transfers_close(struct transfers *transfers)
{
    curl_multi_cleanup(transfers->multi);
    ev_timer_stop(transfers->loop, &transfers->timer);
    curl_global_cleanup();
}

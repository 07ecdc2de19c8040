#include "node/access/zap.h"

#include <errno.h>
#include <unistd.h>
#include <zmq.h>

#include "node/access/rules.h"
#include "proto/base/must.h"

enum part_place {
    PART_VERSION,
    PART_REQUEST_ID,
    PART_DOMAIN,
    PART_ADDRESS,
    PART_ROUTING_ID,
    PART_MECHANISM,
    PART_KEY,
    PART_COUNT,
};

enum {
    KEY_BYTES = 32
};

struct part {
    char text[64];
    size_t size;
};

/* Only libzmq asks, and only for our one CURVE socket, so the form is known. */
static bool receive_request(const struct zap *zap, struct part *parts)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        long size = TEMP_FAILURE_RETRY(
            zmq_recv(zap->socket, parts[i].text, sizeof parts[i].text - 1, ZMQ_DONTWAIT));
        if (size < 0) {
            return false;
        }
        parts[i].size = MIN((size_t)size, sizeof parts[i].text - 1);
        parts[i].text[parts[i].size] = '\0';
    }
    return true;
}

static void answer_requests(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    (void)events;
    const struct zap *zap = watcher->data;
    for (struct part parts[PART_COUNT]; receive_request(zap, parts);) {
        char key[KEY_CHARACTERS + 1];
        zmq_z85_encode(key, (const uint8_t *)parts[PART_KEY].text, KEY_BYTES);
        bool is_admitted = parts[PART_KEY].size == KEY_BYTES &&
                           zap->admits(zap->owner, key, parts[PART_ADDRESS].text);
        const struct bytes reply[] = {
            bytes_from_text("1.0"),
            bytes_of(parts[PART_REQUEST_ID].text, parts[PART_REQUEST_ID].size),
            bytes_from_text(is_admitted ? "200" : "400"),
            bytes_from_text(""),
            bytes_from_text(is_admitted ? key : ""),
            bytes_from_text("")};
        for (size_t i = 0; i < COUNT_OF(reply); i++) {
            TEMP_FAILURE_RETRY(zmq_send(zap->socket, reply[i].data, reply[i].size,
                                        i + 1 < COUNT_OF(reply) ? ZMQ_SNDMORE : 0));
        }
    }
}

void zap_open(struct zap *zap, void *context)
{
    zap->socket = must_have(zmq_socket(context, ZMQ_REP));
    int descriptor;
    MUST(zmq_setsockopt(zap->socket, ZMQ_LINGER, &(int){0}, sizeof(int)) == 0 &&
         zmq_bind(zap->socket, "inproc://zeromq.zap.01") == 0 &&
         zmq_getsockopt(zap->socket, ZMQ_FD, &descriptor, &(size_t){sizeof descriptor}) == 0);
    ev_io_init(&zap->readable, answer_requests, descriptor, EV_READ);
    zap->readable.data = zap;
    ev_io_start(zap->loop, &zap->readable);
    /* The descriptor is armed by a receive that finds nothing. */
    ev_invoke(zap->loop, &zap->readable, EV_READ);
}

void zap_close(struct zap *zap)
{
    ev_io_stop(zap->loop, &zap->readable);
    zmq_close(zap->socket);
}

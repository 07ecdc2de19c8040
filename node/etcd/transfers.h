/* libcurl's multi interface on a libev loop. */
#pragma once

#include <curl/curl.h>
#include <ev.h>

struct transfers {
    struct ev_loop *loop;
    void (*moved)(void *owner); /* After libcurl has had a turn, and outside its callbacks. */
    void *owner;

    CURLM *multi;
    ev_timer timer;
};

/* The first three fields must be set. */
void transfers_open(struct transfers *transfers);

/* Every transfer must have been removed. */
void transfers_close(struct transfers *transfers);

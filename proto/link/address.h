/* A node's address, as users write it: HOST:PORT, with an IPv6 host in brackets. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

#define ADDRESS_DEFAULT "127.0.0.1:7311"

enum {
    HOST_BYTES_MAX = 255,
    ADDRESS_TEXT_BYTES = HOST_BYTES_MAX + sizeof "[]:65535"
};

struct address {
    char host[HOST_BYTES_MAX + 1]; /* Without brackets. */
    uint16_t port;
};

struct address_text {
    char text[ADDRESS_TEXT_BYTES];
};

MUST_USE enum status address_parse(struct bytes text, struct address *address, struct error *error);

bool address_is_ipv6(const struct address *address);
struct address_text address_text(const struct address *address);

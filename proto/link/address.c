#include "proto/link/address.h"

#include <stdio.h>

#include "proto/base/number.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

/* ZeroMQ gives other characters meanings of its own in an endpoint, so none may reach it. */
static bool parse_host(struct bytes text, struct address *address)
{
    bool bracketed = text.size >= 2 && text.data[0] == '[' && text.data[text.size - 1] == ']';
    if (bracketed) {
        text = bytes_of(text.data + 1, text.size - 2);
    }
    if (text.size == 0 || text.size > HOST_BYTES_MAX) {
        return false;
    }
    memcpy(address->host, text.data, text.size);
    address->host[text.size] = '\0';
    return strspn(address->host, bracketed ? NAME_CHARACTERS ":%" : NAME_CHARACTERS) == text.size;
}

enum status address_parse(struct bytes text, struct address *address, struct error *error)
{
    const uint8_t *colon = text.size == 0 ? NULL : memrchr(text.data, ':', text.size);
    size_t host_size = colon == NULL ? 0 : (size_t)(colon - text.data);
    int64_t port;
    if (!parse_host(bytes_of(text.data, host_size), address) ||
        !number_parse_integer(bytes_after(text, host_size + 1), &port) || port < 0 ||
        port > UINT16_MAX) {
        return FAIL(error, STATUS_INVALID, "'%.*s' is not HOST:PORT, such as " ADDRESS_DEFAULT,
                    BYTES_PRINT(text));
    }
    address->port = (uint16_t)port;
    return STATUS_OK;
}

bool address_is_ipv6(const struct address *address)
{
    return strchr(address->host, ':') != NULL;
}

struct address_text address_text(const struct address *address)
{
    struct address_text out;
    snprintf(out.text, sizeof out.text, address_is_ipv6(address) ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return out;
}

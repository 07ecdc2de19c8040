#include "node/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "node/http/call.h"
#include "node/loopback.h"
#include "proto/base/must.h"

enum {
    BACKLOG = 4096,
    SURPLUS_MAX = 256 /* Connections that are taken only to be told of max-connections. */
};
#define HEADERS_BYTES (32 * KIB)
#define URL_FILTER_BYTES_MAX (256 * KIB)
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

unsigned listener_idle_s(const struct listener *listener)
{
    return (unsigned)(listener->frontend->settings->http_timeout_ms + 999) / 1000;
}

struct caller *caller_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void caller_start_clock(struct caller *caller)
{
    ev_timer_again(caller->frontend->loop, &caller->patience);
}

void caller_stop_clock(struct caller *caller)
{
    ev_timer_stop(caller->frontend->loop, &caller->patience);
}

static void lose_patience(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    shutdown(((struct caller *)watcher->data)->descriptor, SHUT_RDWR);
}

static void note_connection(void *owner, struct MHD_Connection *connection, void **context,
                            enum MHD_ConnectionNotificationCode code)
{
    struct listener *listener = owner;
    const struct settings *settings = listener->frontend->settings;
    struct caller *caller = *context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        listener->caller_count -= !caller->is_surplus;
        caller_stop_clock(caller);
        certificate_drop(caller->certificate);
        free(caller);
        return;
    }
    *context = caller = must_allocate(sizeof *caller);
    caller->frontend = listener->frontend;
    caller->descriptor =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (listener->certificates.latest != NULL) {
        caller->tls =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
        caller->certificate = certificate_present(&listener->certificates, settings, caller->tls);
    }
    caller->is_surplus = listener->caller_count >= settings->broker.connections_max;
    listener->caller_count += !caller->is_surplus;
    ev_timer_init(&caller->patience, lose_patience, 0, (double)settings->http_timeout_ms / 1000);
    caller->patience.data = caller;
    caller_start_clock(caller);
}

static void *note_url(void *owner, const char *url, struct MHD_Connection *connection)
{
    (void)owner;
    caller_of(connection)->has_nul = url != NULL && strstr(url, "%00") != NULL;
    return NULL;
}

static enum status check_exposure(const struct settings *settings, const struct sockaddr *address,
                                  struct error *error)
{
    bool is_private = settings->http_cert[0] != '\0' || settings->http_behind_tls;
    if (is_loopback(address) || settings->insecure) {
        return STATUS_OK;
    }
    if (settings->node_key[0] == '\0') {
        return FAIL(error, STATUS_INVALID,
                    "--http %s is not a loopback address, and anyone who can reach it could read, "
                    "publish and delete; give --node-key and --access for tokens, and --http-cert "
                    "and --http-key, or add --insecure if the network is trusted",
                    address_text(&settings->http).text);
    }
    return is_private ? STATUS_OK
                      : FAIL(error, STATUS_INVALID,
                             "--http %s is not a loopback address, and tokens would cross the "
                             "network in the clear; give --http-cert and --http-key, or "
                             "--http-behind-tls if a proxy in front of it does TLS",
                             address_text(&settings->http).text);
}

static enum status bind_socket(struct address *address, struct addrinfo *found, int *descriptor,
                               struct error *error)
{
    *descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*descriptor < 0 ||
        setsockopt(*descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*descriptor, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(*descriptor, BACKLOG) != 0 ||
        getsockname(*descriptor, found->ai_addr, &found->ai_addrlen) != 0) {
        int code = errno;
        if (*descriptor >= 0) {
            close(*descriptor);
        }
        return FAIL(error, code == EADDRINUSE ? STATUS_CONFLICT : STATUS_SYSTEM,
                    "cannot listen on %s: %s; choose another with --http, or give --http off",
                    address_text(address).text, strerror(code));
    }
    /* The port is at the same place in both families. */
    address->port = ntohs(((struct sockaddr_in *)found->ai_addr)->sin_port);
    return STATUS_OK;
}

/* With a NULL `descriptor`, it only checks the address. */
static enum status open_socket(struct listener *listener, int *descriptor, struct error *error)
{
    struct address *address = &listener->address;
    struct addrinfo wanted = {.ai_family = address_is_ipv6(address) ? AF_INET6 : AF_INET,
                              .ai_socktype = SOCK_STREAM};
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found;
    int code = getaddrinfo(address->host, port, &wanted, &found);
    if (code != 0) {
        return FAIL(error, STATUS_INVALID, "--http: cannot listen on %s: %s",
                    address_text(address).text, gai_strerror(code));
    }
    enum status status = check_exposure(listener->frontend->settings, found->ai_addr, error);
    if (status == STATUS_OK && descriptor != NULL) {
        status = bind_socket(address, found, descriptor, error);
    }
    freeaddrinfo(found);
    return status;
}

/* A request's line and headers must fit in this, and a filter may have every byte escaped. */
static size_t find_connection_bytes(const struct settings *settings)
{
    return 3 * MIN(MAX(settings->broker.limits.filter_bytes, 16 * KIB), URL_FILTER_BYTES_MAX) +
           HEADERS_BYTES;
}

static struct MHD_Daemon *start_daemon(struct listener *listener, int descriptor)
{
    const struct settings *settings = listener->frontend->settings;
    /* It will not start without a pair of its own, which each connection then overrules. */
    const struct certificate *first = listener->certificates.latest;
    bool has_tls = first != NULL;
    struct MHD_OptionItem tls[] = {{has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
                                    has_tls ? first->chain.data : NULL},
                                   {MHD_OPTION_HTTPS_MEM_KEY, 0, has_tls ? first->key.data : NULL},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                   {MHD_OPTION_END, 0, NULL}};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)settings->broker.connections_max + SURPLUS_MAX,
         NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)find_connection_bytes(settings), NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, listener_idle_s(listener), NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)note_connection, listener},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)note_url, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)call_complete, NULL},
        {descriptor >= 0 ? MHD_OPTION_LISTEN_SOCKET : MHD_OPTION_END, descriptor, NULL},
        {MHD_OPTION_END, 0, NULL}};
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0) |
                     (descriptor < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, call_handle, listener->frontend, MHD_OPTION_ARRAY,
                            options, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
}

static enum status set_up(struct listener *listener, struct frontend *frontend, bool binds,
                          struct error *error)
{
    const struct settings *settings = frontend->settings;
    *listener = (struct listener){.frontend = frontend, .address = settings->http};
    enum status status = settings->http_cert[0] == '\0'
                             ? STATUS_OK
                             : certificate_read(&listener->certificates, settings, error);
    int descriptor = -1;
    if (status == STATUS_OK &&
        (status = open_socket(listener, binds ? &descriptor : NULL, error)) == STATUS_OK &&
        (listener->daemon = start_daemon(listener, descriptor)) == NULL) {
        status = FAIL(error, STATUS_SYSTEM, "cannot start HTTP: %s", strerror(errno));
    }
    if (status != STATUS_OK) {
        listener_close(listener);
    }
    return status;
}

enum status listener_open(struct listener *listener, struct frontend *frontend, struct error *error)
{
    return set_up(listener, frontend, true, error);
}

enum status listener_check(struct frontend *frontend, struct error *error)
{
    enum status status = set_up(&frontend->listener, frontend, false, error);
    if (status == STATUS_OK) {
        listener_close(&frontend->listener);
    }
    return status;
}

void listener_close(struct listener *listener)
{
    if (listener->daemon != NULL) {
        MHD_stop_daemon(listener->daemon);
    }
    certificate_drop(listener->certificates.latest);
}

int listener_descriptor(const struct listener *listener)
{
    return MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

uint64_t listener_run(struct listener *listener, uint64_t now_ms)
{
    MHD_run(listener->daemon);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    return MHD_get_timeout(listener->daemon, &wait_ms) == MHD_YES ? now_ms + wait_ms
                                                                  : DEADLINE_NEVER;
}

/* What the settings mean together. */
#include <errno.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/http/words.h"
#include "node/settings.h"
#include "proto/formats/text.h"

enum {
    DRAIN_ALONE_MS = 3000,
    DRAIN_IN_CLUSTER_MS = 30000,
    USUAL_NODES_MAX = 32,
    USUAL_HTTP_PORT = 7312
};

static enum status check_roles(const struct settings *settings, struct error *error)
{
    if (!settings_have_parent(settings)) {
        return !settings_are_alone(settings) || settings->roles == ROLES_ALL
                   ? STATUS_OK
                   : FAIL(error, STATUS_INVALID,
                          "a node that lacks a role needs others to do it; give --etcd or --join, "
                          "or drop --role");
    }
    if (!settings_are_alone(settings)) {
        return FAIL(error, STATUS_INVALID,
                    "--join is for a node that has no etcd; in a cluster, give --etcd alone");
    }
    if ((settings->roles & ROLE_BIT(ROLE_BROKER)) != 0) {
        return FAIL(error, STATUS_INVALID,
                    "a node with --join cannot be a broker; give --role matcher, --role sequencer, "
                    "or --role matcher,sequencer");
    }
    return STATUS_OK;
}

static enum status check_script(const char *path, struct error *error)
{
    if (path[0] == '\0') {
        return FAIL(error, STATUS_INVALID, "--driver script needs --driver-script PATH");
    }
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return FAIL(error, STATUS_INVALID,
                    "--driver-script: cannot run '%s': %s; give the program's path, with no "
                    "arguments",
                    path, strerror(errno));
    }
    if (!S_ISREG(facts.st_mode) || access(path, X_OK) != 0) {
        return FAIL(error, STATUS_INVALID, "--driver-script: '%s' is not an executable file%s",
                    path, S_ISREG(facts.st_mode) ? "; make it one with chmod +x" : "");
    }
    return STATUS_OK;
}

/* Only brokers can be the controller, but a whole cluster may share one config file. */
static enum status choose_driver(struct settings *settings, struct error *error)
{
    bool has_script = settings->driver_script[0] != '\0';
    if ((settings->roles & ROLE_BIT(ROLE_BROKER)) == 0) {
        settings->driver = DRIVER_KIND_NONE;
        return STATUS_OK;
    }
    if (settings->driver == DRIVER_KIND_USUAL) {
        settings->driver = has_script                     ? DRIVER_KIND_SCRIPT
                           : settings_are_alone(settings) ? DRIVER_KIND_THREAD
                                                          : DRIVER_KIND_NONE;
    }
    if (settings->driver == DRIVER_KIND_THREAD && !settings_are_alone(settings)) {
        return FAIL(error, STATUS_INVALID,
                    "--driver thread cannot go with --etcd, since other brokers could not reach "
                    "the threads; use --driver process");
    }
    if (settings->driver == DRIVER_KIND_SCRIPT) {
        return check_script(settings->driver_script, error);
    }
    if (has_script && settings->driver != DRIVER_KIND_NONE) {
        return FAIL(error, STATUS_INVALID,
                    "--driver %s runs no script; drop --driver-script, or use --driver script",
                    driver_kind_name(settings->driver));
    }
    return STATUS_OK;
}

static enum status check_origins(const char *list, struct error *error)
{
    for (struct bytes word; (word = words_take(&list)).size > 0;) {
        const uint8_t *mark = memmem(word.data, word.size, "://", strlen("://"));
        struct bytes host =
            bytes_after(word, mark == NULL ? 0 : (size_t)(mark - word.data) + strlen("://"));
        text_take_last(&host, "/");
        if (mark == NULL ? !words_have("* null", word)
                         : host.size == 0 || text_has(host, '/') || text_has(host, '*')) {
            return FAIL(error, STATUS_INVALID,
                        "--http-origins: '%.*s' is not an origin; write it as https://example.com "
                        "or http://localhost:3000, with no path, or give * for all",
                        BYTES_PRINT(word));
        }
    }
    return STATUS_OK;
}

/* As with the driver, a node that is no broker may share a broker's config file. */
static enum status choose_http(struct settings *settings, struct error *error)
{
    if ((settings->roles & ROLE_BIT(ROLE_BROKER)) == 0) {
        settings->http = (struct address){0};
    } else if (!settings->is_http_named) {
        settings->http = (struct address){"127.0.0.1", USUAL_HTTP_PORT};
    }
    if ((settings->http_cert[0] == '\0') != (settings->http_key[0] == '\0')) {
        return FAIL(error, STATUS_INVALID, "--http-cert and --http-key go together");
    }
    return check_origins(settings->http_origins, error);
}

static uint32_t count_cores(void)
{
    cpu_set_t cores;
    /* It fails only where there are more than the set can hold. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? (uint32_t)MIN(CPU_COUNT(&cores), NODES_MAX)
               : NODES_MAX;
}

enum status settings_finish(struct settings *settings, struct error *error)
{
    if (settings->access[0] != '\0' && settings->node_key[0] == '\0') {
        return FAIL(error, STATUS_INVALID,
                    "--access needs --node-key; make one with `seula keygen`");
    }
    enum status status;
    if ((status = check_roles(settings, error)) != STATUS_OK ||
        (status = choose_http(settings, error)) != STATUS_OK ||
        (status = choose_driver(settings, error)) != STATUS_OK) {
        return status;
    }
    bool has_threads = settings->driver == DRIVER_KIND_THREAD;
    status = tuning_finish(&settings->tuning, has_threads ? count_cores() : USUAL_NODES_MAX, error);
    if (status != STATUS_OK && strncmp(error->message, "policy ", strlen("policy ")) == 0) {
        error_prefix(error, "--policy-settings: ");
    }
    return status;
}

struct address settings_own_address(const struct settings *settings)
{
    struct address address =
        settings->advertise.host[0] != '\0' ? settings->advertise : settings->listen;
    address.port = address.port != 0 ? address.port : settings->listen.port;
    return address;
}

enum status settings_check_own_address(const struct settings *settings, struct error *error)
{
    struct address address = settings_own_address(settings);
    bool is_dialled = !settings_are_alone(settings) || settings_have_parent(settings) ||
                      settings->driver == DRIVER_KIND_SCRIPT;
    if (is_dialled && is_wildcard(&address)) {
        return FAIL(error, STATUS_INVALID,
                    "%s: other nodes cannot connect to %s; give --advertise HOST:PORT",
                    settings->advertise.host[0] != '\0' ? "--advertise" : "--listen",
                    address_text(&address).text);
    }
    return STATUS_OK;
}

uint64_t settings_drain_ms(const struct settings *settings)
{
    uint64_t usual_ms = settings_are_alone(settings) ? DRAIN_ALONE_MS : DRAIN_IN_CLUSTER_MS;
    return settings->drain_ms != 0 ? settings->drain_ms : usual_ms;
}

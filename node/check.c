#include "node/check.h"

#include <errno.h>
#include <sys/stat.h>

#include "node/access/node_key.h"
#include "node/access/rules.h"
#include "node/http/frontend.h"
#include "node/pem.h"
#include "node/port.h"

static enum status check_listen(const struct settings *settings, struct error *error)
{
    struct settings resolved = *settings;
    bool may_be_public = settings->insecure || settings->node_key[0] != '\0';
    enum status status = port_resolve(&resolved.listen, may_be_public, error);
    return status == STATUS_OK ? settings_check_own_address(&resolved, error) : status;
}

/* Whether we may write there is left to the start, since the check is often run by another user. */
static enum status check_data(const struct settings *settings, struct error *error)
{
    struct stat facts;
    bool is_wrong = stat(settings->data, &facts) == 0
                        ? !S_ISDIR(facts.st_mode)
                        : errno == ENOTDIR || errno == ENAMETOOLONG || errno == ELOOP;
    if (is_wrong && (settings->roles & ROLE_BIT(ROLE_BROKER)) != 0) {
        return FAIL(error, STATUS_INVALID, "--data: '%s' is not a folder, and cannot become one",
                    settings->data);
    }
    return STATUS_OK;
}

static enum status check_node_key(const struct settings *settings, struct error *error)
{
    return settings->node_key[0] == '\0'
               ? STATUS_OK
               : node_key_read(settings->node_key, &(struct curve_keys){0}, error);
}

static enum status check_access(const struct settings *settings, struct error *error)
{
    struct rules rules = {0};
    if (settings->access[0] != '\0' && rules_read(settings->access, &rules, error) != STATUS_OK) {
        error_prefix(error, "--access: ");
        return STATUS_INVALID;
    }
    rules_release(&rules);
    return STATUS_OK;
}

static enum status check_pem(const char *flag, const char *path, struct error *error)
{
    struct buffer text = {0};
    enum status status = path[0] == '\0' ? STATUS_OK : pem_read(flag, path, &text, error);
    buffer_release(&text);
    return status;
}

static enum status check_etcd(const struct settings *settings, struct error *error)
{
    const struct etcd_settings *etcd = &settings->etcd;
    struct members members = {0};
    bool is_good =
        settings_are_alone(settings) || (members_read(etcd, &members, error) == STATUS_OK &&
                                         check_pem("--etcd-ca", etcd->ca, error) == STATUS_OK &&
                                         check_pem("--etcd-cert", etcd->cert, error) == STATUS_OK &&
                                         check_pem("--etcd-key", etcd->key, error) == STATUS_OK);
    members_release(&members);
    return is_good ? STATUS_OK : STATUS_INVALID;
}

/* HTTP's usual port is given up if it is taken, but one that was named is not. */
static enum status check_ports_differ(const struct settings *settings, struct error *error)
{
    struct address listen = settings->listen;
    struct address http = settings->http;
    if (settings->is_http_named && http.port != 0 && http.port == listen.port &&
        port_resolve(&listen, true, NULL) == STATUS_OK &&
        port_resolve(&http, true, NULL) == STATUS_OK &&
        (strcmp(http.host, listen.host) == 0 || is_wildcard(&http) || is_wildcard(&listen))) {
        return FAIL(error, STATUS_INVALID, "--http and --listen both have port %u; change one",
                    http.port);
    }
    return STATUS_OK;
}

void check_settings(struct settings *settings, struct sources *sources)
{
    static enum status (*const checks[])(const struct settings *, struct error *) = {
        check_listen, check_ports_differ, check_data, check_node_key, check_access, check_etcd};
    struct error error;
    if (settings_finish(settings, &error) != STATUS_OK ||
        frontend_check(settings, &error) != STATUS_OK) {
        sources_blame(sources, &error);
    }
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (checks[i](settings, &error) != STATUS_OK) {
            sources_blame(sources, &error);
        }
    }
}

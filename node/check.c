#include "node/check.h"

#include <errno.h>
#include <sys/stat.h>

#include "node/access/node_key.h"
#include "node/access/rules.h"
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

static enum status check_etcd(const struct settings *settings, struct error *error)
{
    struct members members = {0};
    enum status status =
        settings_are_alone(settings) ? STATUS_OK : members_read(&settings->etcd, &members, error);
    members_release(&members);
    return status;
}

void check_settings(struct settings *settings, struct sources *sources)
{
    static enum status (*const checks[])(const struct settings *, struct error *) = {
        check_listen, check_data, check_node_key, check_access, check_etcd};
    struct error error;
    if (settings_finish(settings, &error) != STATUS_OK) {
        sources_blame(sources, &error);
    }
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (checks[i](settings, &error) != STATUS_OK) {
            sources_blame(sources, &error);
        }
    }
}

#include "node/http/origins.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "node/http/words.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

/* Whether a URL, or an origin, is at the host that the call is for. Behind a proxy the scheme is
 * not known, but a page without TLS is never the origin of a frontend with it. */
static bool is_own(const struct call *call, const char *url)
{
    const struct settings *settings = call->frontend->settings;
    const char *host = call_header(call, "Host");
    struct bytes rest = bytes_from_text(url);
    bool has_tls = settings->http_cert[0] != '\0' || settings->http_behind_tls;
    if (host == NULL ||
        !(text_take(&rest, "https://") || (!has_tls && text_take(&rest, "http://")))) {
        return false;
    }
    rest.size = strcspn((const char *)rest.data, "/");
    return words_equal_any_case(rest, bytes_from_text(host));
}

static bool is_listed(const char *list, struct bytes wanted)
{
    for (struct bytes word; (word = words_take(&list)).size > 0;) {
        text_take_last(&word, "/");
        if (words_equal_any_case(word, wanted) || bytes_equal(word, bytes_from_text("*"))) {
            return true;
        }
    }
    return false;
}

/* Browsers send Sec-Fetch-Site only over TLS or to loopback, and Origin only with a request that
 * has a body or whose answer a script can read. */
enum status origins_check(struct call *call, struct error *error)
{
    const char *site = call_header(call, "Sec-Fetch-Site");
    const char *origin = call_header(call, "Origin");
    if (site == NULL && origin == NULL) {
        const char *agent = call_header(call, "User-Agent");
        const char *page = call_header(call, "Referer");
        call->may_be_foreign = !call->frontend->needs_tokens && agent != NULL &&
                               text_starts_with(bytes_from_text(agent), "Mozilla/") &&
                               (page == NULL || !is_own(call, page));
        return STATUS_OK;
    }
    if (site != NULL
            ? strcmp(site, "same-origin") == 0 || (origin == NULL && strcmp(site, "none") == 0)
            : is_own(call, origin)) {
        return STATUS_OK;
    }
    if (origin == NULL) {
        return FAIL(error, STATUS_DENIED,
                    "a page of another origin may not load this; open the address yourself");
    }
    if (!is_listed(call->frontend->settings->http_origins, bytes_from_text(origin))) {
        return FAIL(error, STATUS_DENIED,
                    "pages of the origin %s may not call this server; --http-origins allows one",
                    excerpt_of(bytes_from_text(origin)).text);
    }
    call->origin = origin;
    return STATUS_OK;
}

static bool is_known_name(const struct settings *settings, const char *name)
{
    char machine[HOST_NAME_MAX + 1] = "";
    struct bytes rest = bytes_from_text(name);
    return inet_pton(AF_INET, name, &(struct in_addr){0}) == 1 ||
           strcasecmp(name, "localhost") == 0 || text_take_last(&rest, ".localhost") ||
           strcasecmp(name, settings->http.host) == 0 ||
           strcasecmp(name, settings->advertise.host) == 0 ||
           is_listed(settings->http_hosts, rest) ||
           (gethostname(machine, sizeof machine) == 0 && strcasecmp(name, machine) == 0);
}

enum status origins_check_host(const struct call *call, struct error *error)
{
    const char *host = call_header(call, "Host");
    if (host == NULL || host[0] == '[' || call->frontend->needs_tokens) {
        return STATUS_OK;
    }
    char name[HOST_BYTES_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, ":"), host);
    return is_known_name(call->frontend->settings, name)
               ? STATUS_OK
               : FAIL(error, STATUS_DENIED,
                      "this server has no tokens, and does not know itself as '%s'; use its IP "
                      "address, or add the name to --http-hosts",
                      excerpt_of(bytes_from_text(name)).text);
}

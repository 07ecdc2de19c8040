#include "proto/link/core.h"

#include "proto/base/must.h"

enum {
    CLIENT_SILENCE_MS = 16000
};

struct links *core_links_new(enum role role, struct outlet outlet, uint64_t seed, size_t peers_max,
                             link_acceptor *accept, void *core)
{
    return must_have(links_new(&(struct links_config){.role = role,
                                                      .outlet = outlet,
                                                      .seed = seed,
                                                      .silence_ms = CLIENT_SILENCE_MS,
                                                      .peers_max = peers_max,
                                                      .accept = accept,
                                                      .core = core}));
}

struct link *core_join(struct links *links, enum role to, const struct link_handler *handler,
                       void *owner)
{
    struct link *link = must_have(links_open(links, PEER_SELF, to, ENVELOPE(JOIN, Join, join, )));
    link_adopt(link, handler, owner, 0);
    return link;
}

void core_link_ended(void *owner, const struct error *reason)
{
    (void)owner;
    must_fail(__FILE__, __LINE__, reason->message);
}

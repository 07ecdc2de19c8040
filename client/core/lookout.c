#include "client/core/lookout.h"

#include "client/core/route.h"

enum {
    LOCATE_MS = 250,
    LOCATE_MS_MAX = 2000
};

void lookout_stop(struct lookout *lookout)
{
    link_close(lookout->link, NULL);
    *lookout = (struct lookout){0};
}

static enum status take_location(void *owner, const struct message *message, struct error *error)
{
    struct route *route = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_MOVED) {
        return link_refuse(message, error);
    }
    struct bytes address = bytes_from_wire(message->envelope->moved->address);
    if (address.size > 0 && !contact_is_at(route->broker, address)) {
        route_divert(route, address);
    }
    return STATUS_OK;
}

static void location_ended(void *owner, const struct error *reason)
{
    (void)reason;
    ((struct route *)owner)->lookout.link = NULL;
}

void lookout_step(struct route *route, struct turn *turn)
{
    static const struct link_handler handler = {take_location, NULL, location_ended};
    struct lookout *lookout = &route->lookout;
    bool is_of_stream = route->stream.text[0] != '\0';
    if (!route->broker->is_silent || (route->asks_once && !is_of_stream)) {
        lookout_stop(lookout);
        return;
    }
    route->session->wants_brokers = true;
    const struct contact *other = contacts_pick(route->session, 0);
    if (other != NULL && !is_of_stream) {
        route_divert(route, (struct bytes){0});
    } else if (other != NULL && has_passed(&lookout->due_ms, 0, turn)) {
        link_close(lookout->link, NULL);
        lookout->link = links_open(
            route->session->links, other->peer, ROLE_BROKER,
            ENVELOPE(LOCATE, Locate, locate, .stream = bytes_to_wire(name_bytes(&route->stream))));
        if (lookout->link != NULL) {
            link_adopt(lookout->link, &handler, route, 0);
        }
        lookout->pause_ms = MIN(MAX(lookout->pause_ms * 9 / 8, LOCATE_MS), LOCATE_MS_MAX);
        lookout->due_ms = 0;
        has_passed(&lookout->due_ms, lookout->pause_ms, turn);
    }
}

#include "client/core/contact.h"

#include <stdio.h>

#include "client/core/route.h"

enum {
    SILENT_MS = 1200,
    UNUSED_MS = 5000 /* Also time enough for the last frames to leave. */
};

static bool is_broker(const struct contact *contact)
{
    return contact->is_seed || contact->is_listed;
}

static bool reads(const struct address_text *text, struct bytes address)
{
    return bytes_equal(bytes_from_text(text->text), address);
}

static struct address_text text_of(struct bytes address)
{
    struct address_text text;
    snprintf(text.text, sizeof text.text, "%.*s", BYTES_PRINT(address));
    return text;
}

/* A name counts only on the connection that gave it: a seed may stand for several nodes. */
bool contact_is_at(const struct contact *contact, struct bytes address)
{
    return reads(contact->is_welcomed && contact->session->is_in_cluster ? &contact->name
                                                                         : &contact->address,
                 address);
}

static struct contact *find_welcomed(const struct session *session, struct bytes address)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        struct contact *contact = session->contacts.items[i];
        if (contact->is_welcomed && contact_is_at(contact, address)) {
            return contact;
        }
    }
    return NULL;
}

static struct contact *find_or_add(struct session *session, struct bytes address)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        if (reads(&session->contacts.items[i]->address, address)) {
            return session->contacts.items[i];
        }
    }
    struct contact *contact =
        session->contacts.count < CONTACTS_MAX ? calloc(1, sizeof *contact) : NULL;
    if (contact == NULL || !ARRAY_PUSH(&session->contacts, contact)) {
        free(contact);
        return NULL;
    }
    *contact = (struct contact){.session = session, .address = text_of(address)};
    return contact;
}

static void take_list(struct contact *sender, const Wire__Welcome *welcome)
{
    struct session *session = sender->session;
    for (size_t i = 0; i < session->contacts.count; i++) {
        struct contact *contact = session->contacts.items[i];
        contact->is_listed &= session->is_in_cluster && welcome->n_brokers == 0;
        /* The other seeds cannot have the streams of a server that is alone. */
        if (!session->is_in_cluster && contact != sender) {
            contact->is_seed = false;
            link_close(contact->greeting, NULL);
            contact->greeting = NULL;
        }
    }
    for (size_t i = 0; i < MIN(welcome->n_brokers, (size_t)SEEDS_MAX); i++) {
        struct contact *contact = find_or_add(session, bytes_from_wire(welcome->brokers[i]));
        if (contact != NULL) {
            contact->is_listed = true;
        }
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct contact *contact = owner;
    struct session *session = contact->session;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_WELCOME) {
        return link_refuse(message, error);
    }
    const Wire__Welcome *welcome = message->envelope->welcome;
    bool is_in_cluster = welcome->address.len > 0;
    if (session->is_in_cluster && !is_in_cluster) {
        return FAIL(error, STATUS_UNAVAILABLE, "the server at %s is not in the cluster",
                    contact->address.text);
    }
    const struct limits most = LIMITS_CEILING;
    session->limits = (struct limits){MIN(welcome->event_bytes, most.event_bytes),
                                      MIN(welcome->event_attributes, most.event_attributes),
                                      MIN(welcome->event_depth, most.event_depth),
                                      MIN(welcome->filter_bytes, most.filter_bytes),
                                      MIN(welcome->filter_depth, most.filter_depth)};
    session->is_in_cluster = is_in_cluster;
    take_list(contact, welcome);
    contact->name = text_of(bytes_from_wire(welcome->address));
    if (!contact->is_welcomed) {
        contact->is_welcomed = session->has_connected = true;
        contact->loss = STATUS_OK;
        contact->backoff_ms = session->give_up_ms = 0;
        session->welcome_count++;
        routes_resume(session);
        watcher_tell(&session->watcher);
    }
    return STATUS_OK;
}

/* Whether every broker has refused us in a way that trying again will not mend. */
static bool are_hopeless(const struct session *session)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        const struct contact *contact = session->contacts.items[i];
        bool is_hopeless = session->has_connected
                               ? contact->loss == STATUS_PROTOCOL
                               : contact->loss != STATUS_OK && contact->loss != STATUS_UNAVAILABLE;
        if (is_broker(contact) && !is_hopeless) {
            return false;
        }
    }
    return !session_is_connected(session);
}

static void ended(void *owner, const struct error *reason)
{
    struct contact *contact = owner;
    struct session *session = contact->session;
    session->welcome_count -= contact->is_welcomed;
    contact->greeting = NULL;
    contact->is_welcomed = false;
    contact->loss = reason->status;
    session->loss = *reason;
    if (!session->has_connected && !loss_is_passing(reason) && reason->status != STATUS_DENIED) {
        error_prefix(&session->loss, "cannot use the server at %s: ", contact->address.text);
    }
    if (reason->status == STATUS_DENIED || are_hopeless(session)) {
        session_fail(session, &session->loss);
    }
    session_stir(session);
}

static void dial(struct contact *contact)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct session *session = contact->session;
    const struct dialler *dialler = &session->host.dialler;
    contact->peer = dialler->dial(dialler->host, contact->address.text);
    contact->greeting =
        links_open(session->links, contact->peer, ROLE_BROKER, ENVELOPE(HELLO, Hello, hello, ));
    if (contact->greeting == NULL) {
        ended(contact, &(struct error){STATUS_NO_MEMORY, "out of memory"});
    } else {
        link_adopt(contact->greeting, &handler, contact, 0);
    }
}

static void hang_up(struct contact *contact)
{
    struct session *session = contact->session;
    session->welcome_count -= contact->is_welcomed;
    contact->is_welcomed = contact->is_silent = false;
    link_close(contact->greeting, NULL);
    contact->greeting = NULL;
    if (contact->peer != 0) {
        struct error reason;
        error_set(&reason, STATUS_UNAVAILABLE, "the connection to %s was lost",
                  contact->address.text);
        links_end_peer(session->links, contact->peer, &reason);
        session->host.dialler.hang_up(session->host.dialler.host, contact->peer);
    }
    contact->peer = 0;
    map_release(&contact->streams);
    contact->streams = (struct map){0};
}

struct contact *contacts_reach(struct session *session, struct bytes address, struct error *error)
{
    struct contact *contact = find_welcomed(session, address);
    if (contact == NULL && (contact = find_or_add(session, address)) == NULL) {
        error_set(error, STATUS_NO_MEMORY, "there is no room for another server");
    } else if (contact->peer == 0) {
        dial(contact);
    }
    return contact;
}

void contact_remember(struct contact *contact, uint64_t stream_hash)
{
    for (size_t i = 0; i < contact->session->contacts.count; i++) {
        map_remove(&contact->session->contacts.items[i]->streams, stream_hash);
    }
    (void)!map_put(&contact->streams, stream_hash, contact);
}

struct contact *contacts_pick(struct session *session, uint64_t stream_hash)
{
    struct contact *picked = NULL;
    for (size_t i = 0, brokers = 0; i < session->contacts.count; i++) {
        struct contact *contact = session->contacts.items[i];
        if (!contact_is_lively(contact)) {
            continue;
        }
        if (map_get(&contact->streams, stream_hash) != NULL) {
            return contact;
        }
        /* By lot, since one that is cut off from the others would never know better. */
        if (is_broker(contact) && random_below(&session->random, ++brokers) == 0) {
            picked = contact;
        }
    }
    return picked;
}

void contacts_hear(struct session *session, uint64_t peer, uint64_t now_ms)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        struct contact *contact = session->contacts.items[i];
        if (contact->peer == peer) {
            contact->silent_ms = now_ms + SILENT_MS;
            if (contact->is_silent) {
                contact->is_silent = false;
                session_stir(session);
            }
        }
    }
}

void contacts_review(struct session *session, struct turn *turn)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        struct contact *contact = session->contacts.items[i];
        if (contact->peer != 0 && contact->greeting == NULL) {
            /* A connection that has gone silent may never be seen to break. */
            hang_up(contact);
            contact->dial_ms = turn->now_ms + backoff_next(&contact->backoff_ms, &session->random);
        } else if (session->is_in_cluster && contact_is_lively(contact) &&
                   has_passed(&contact->silent_ms, 0, turn)) {
            contact->is_silent = true;
            session->routes_ms = 0;
        }
    }
}

/* One connection is kept even with nothing to do: to a lively broker, if there is one. */
static bool is_spare(const struct contact *contact)
{
    const struct session *session = contact->session;
    for (size_t i = 0; i < session->contacts.count; i++) {
        const struct contact *other = session->contacts.items[i];
        if (other != contact && is_broker(other) && contact_is_lively(other)) {
            return true;
        }
    }
    return !contact->is_welcomed;
}

void contacts_tend(struct session *session, struct turn *turn)
{
    bool is_seeking = session->wants_brokers || !session_is_connected(session);
    for (size_t i = session->contacts.count; i-- > 0;) {
        struct contact *contact = session->contacts.items[i];
        bool is_sought = is_seeking && is_broker(contact);
        if (is_sought && contact->peer == 0 &&
            find_welcomed(session, bytes_from_text(contact->address.text)) == NULL &&
            has_passed(&contact->dial_ms, 0, turn)) {
            dial(contact);
        }
        if (is_sought || contact->users > 0 || contact->peer == 0 || !is_spare(contact)) {
            contact->unused_ms = 0;
        } else if (has_passed(&contact->unused_ms, UNUSED_MS, turn)) {
            hang_up(contact);
        }
        if (contact->peer == 0 && contact->users == 0 && !is_broker(contact)) {
            session->contacts.items[i] = session->contacts.items[--session->contacts.count];
            free(contact);
        }
    }
}

void contacts_release(struct session *session)
{
    for (size_t i = 0; i < session->contacts.count; i++) {
        hang_up(session->contacts.items[i]);
    }
    while (session->contacts.count > 0) {
        free(session->contacts.items[--session->contacts.count]);
    }
    ARRAY_RELEASE(&session->contacts);
}

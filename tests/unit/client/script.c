#include "tests/unit/client/script.h"

#include "proto/base/must.h"

static const struct error lost = {STATUS_UNAVAILABLE, "the connection was lost"};

static ProtobufCBinaryData wire_text(const char *text)
{
    return bytes_to_wire(bytes_from_text(text));
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct script_frame queued = {.peer = peer};
    frame_encode(frame, must_have(slice_allocate(&queued.encoded, frame_size(frame))));
    MUST(FIFO_PUSH(&((struct script *)host)->frames, queued));
}

static uint64_t dial(void *host, const char *address)
{
    struct script *script = host;
    struct actor *actor = &script->actors[address[0] - 'a'];
    MUST(++script->last_peer < DIALS_MAX);
    script->peers[script->last_peer] = actor;
    actor->dials++;
    actor->connections++;
    return script->last_peer;
}

static void hang_up(void *host, uint64_t peer)
{
    struct script *script = host;
    struct actor *actor = must_have(script->peers[peer]);
    script->peers[peer] = NULL;
    actor->connections--;
    links_end_peer(actor->links, peer, &lost);
}

static void wake(void *host)
{
    ((struct script *)host)->due_ms = 0;
}

static void ignore(void *owner)
{
    (void)owner;
}

struct watcher script_watcher(void)
{
    return (struct watcher){ignore, NULL};
}

static void forget(void *slot, const struct error *reason)
{
    (void)reason;
    if (slot != NULL) {
        *(struct link **)slot = NULL;
    }
}

/* `slot` may be NULL. */
static void keep(struct link **slot, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, forget};
    link_adopt(link, &handler, slot, 0);
    if (slot != NULL) {
        if (*slot != NULL) {
            link_adopt(*slot, &handler, NULL, 0);
        }
        *slot = link;
    }
}

static void send_on(struct link *link, const char *address)
{
    link_send(link, ENVELOPE(MOVED, Moved, moved, .address = wire_text(address)));
    link_close(link, NULL);
}

static void serve(struct actor *actor, struct link *link, const Wire__Message *envelope)
{
    Wire__Message__BodyCase kind = envelope->body_case;
    ProtobufCBinaryData stream = kind == WIRE__MESSAGE__BODY_REQUEST ? envelope->request->name
                                 : kind == WIRE__MESSAGE__BODY_OPEN_PUBLISHER
                                     ? envelope->open_publisher->stream
                                     : envelope->open_subscriber->stream;
    actor->asked++;
    if (bytes_equal(bytes_from_wire(stream), bytes_from_text("s")) &&
        strcmp(actor->leader, actor->address) != 0) {
        send_on(link, actor->leader);
        return;
    }
    actor->served++;
    keep(&actor->work, link);
    if (kind == WIRE__MESSAGE__BODY_OPEN_PUBLISHER) {
        link_send(link, ENVELOPE(OPENED, Opened, opened, .incarnation = 1));
    } else if (kind == WIRE__MESSAGE__BODY_OPEN_SUBSCRIBER) {
        link_send(link, ENVELOPE(JOINED, Joined, joined, .incarnation = 1));
        link_send(link, ENVELOPE(PLACED, Placed, placed, .address = wire_text(actor->sequencer)));
    } else if (!actor->holds_requests) {
        link_send(link, ENVELOPE(ANSWER, Answer, answer, .json = wire_text(actor->address)));
    }
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    struct actor *actor = core;
    Wire__Message__BodyCase kind = message->envelope->body_case;
    if (actor->refusal.status != STATUS_OK) {
        return failure_give(&actor->refusal, error);
    }
    if (kind == WIRE__MESSAGE__BODY_HELLO) {
        ProtobufCBinaryData brokers[] = {wire_text("a:1"), wire_text("b:1"), wire_text("c:1")};
        keep(&actor->greeting, link);
        link_send(link, ENVELOPE(WELCOME, Welcome, welcome, .address = wire_text(actor->address),
                                 .n_brokers = ACTORS, .brokers = brokers));
    } else if (kind == WIRE__MESSAGE__BODY_LOCATE) {
        actor->locates++;
        send_on(link, actor->leader);
    } else if (kind == WIRE__MESSAGE__BODY_ATTACH) {
        actor->attaches++;
        keep(NULL, link);
    } else {
        serve(actor, link, message->envelope);
    }
    return STATUS_OK;
}

struct script *script_new(void)
{
    static const char *const addresses[ACTORS] = {"a:1", "b:1", "c:1"};
    struct script *script = must_allocate(sizeof *script);
    struct links_config config = {
        .outlet = {send_frame, script}, .silence_ms = 16000, .peers_max = DIALS_MAX};
    script->now_ms = 1000;
    script->session = (struct session){.links = must_have(links_new(&config)),
                                       .host = {{dial, hang_up, script}, wake},
                                       .patience_ms = 5000,
                                       .watcher = script_watcher()};
    config.role = ROLE_BROKER;
    config.accept = accept_link;
    for (size_t i = 0; i < ACTORS; i++) {
        config.core = &script->actors[i];
        script->actors[i] = (struct actor){.script = script,
                                           .address = addresses[i],
                                           .links = must_have(links_new(&config)),
                                           .leader = "a:1",
                                           .sequencer = ""};
    }
    return script;
}

void script_free(struct script *script)
{
    session_release(&script->session);
    links_free(script->session.links);
    for (size_t i = 0; i < ACTORS; i++) {
        MUST(script->actors[i].connections == 0);
        links_free(script->actors[i].links);
    }
    for (; script->frames.count > 0; FIFO_DROP(&script->frames)) {
        slice_release(&FIFO_FIRST(&script->frames).encoded);
    }
    FIFO_RELEASE(&script->frames);
    free(script);
}

static void deliver(struct script *script)
{
    struct script_frame queued = FIFO_FIRST(&script->frames);
    FIFO_DROP(&script->frames);
    const struct actor *actor = script->peers[queued.peer];
    struct frame frame;
    MUST(frame_decode(queued.encoded, &frame, NULL) == STATUS_OK);
    if (actor != NULL && !actor->is_dead && frame.to == ROLE_CLIENT) {
        session_receive(&script->session, queued.peer, &frame, script->now_ms);
    } else if (actor != NULL && !actor->is_dead) {
        links_receive(actor->links, queued.peer, &frame);
    }
    slice_release(&queued.encoded);
}

static void settle(struct script *script)
{
    while (script->frames.count > 0 || script->due_ms <= script->now_ms) {
        if (script->frames.count > 0) {
            deliver(script);
        } else {
            script->due_ms = session_step(&script->session, script->now_ms);
        }
    }
}

void script_run(struct script *script, uint64_t span_ms)
{
    for (settle(script); span_ms > 0; span_ms--, settle(script)) {
        script->now_ms++;
        for (struct actor *actor = script->actors; actor < script->actors + ACTORS; actor++) {
            links_step(actor->links, script->now_ms);
            if (script->now_ms % 500 == 0 && actor->greeting != NULL && !actor->is_quiet) {
                link_ping(actor->greeting);
            }
        }
    }
}

void script_appoint(struct script *script, const char *leader)
{
    for (size_t i = 0; i < ACTORS; i++) {
        script->actors[i].leader = leader;
    }
}

void script_kill(struct actor *actor)
{
    struct script *script = actor->script;
    actor->is_dead = true;
    for (uint64_t peer = 1; peer <= script->last_peer; peer++) {
        if (script->peers[peer] == actor) {
            links_end_peer(script->session.links, peer, &lost);
        }
    }
}

void script_dismiss(struct actor *actor)
{
    link_close(must_have(actor->work), &lost);
    actor->work = NULL;
}

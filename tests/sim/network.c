#include "tests/sim/network.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/sim/transcript.h"

enum {
    DIAL_AGAIN_MS_MIN = 20,
    DIAL_AGAIN_MS_MAX = 250
};

struct packet {
    uint64_t due_ms;
    struct slice encoded; /* Empty for word that the connection is lost. */
};

struct blockage {
    const struct endpoint *from;
    const struct endpoint *to;
    uint64_t until_ms;
};

struct side {
    struct connection *connection;
    struct endpoint *endpoint;
    bool has_hung_up;
    bool knows_of_break;
    FIFO(struct packet) inbound;
    struct alarm alarm;
};

struct connection {
    struct network *network;
    uint64_t number;
    struct side dialler;
    struct side listener;
    bool is_made;
    bool is_broken;
    uint64_t silent_until_ms;
    uint64_t held_until_ms;
    uint64_t frames_to_garble; /* The one that makes this 0 is garbled. */
};

static struct connection *find(const struct network *network, uint64_t number)
{
    return network->connections.items[number - 1];
}

static struct side *side_of(struct connection *connection, const struct endpoint *endpoint)
{
    return connection->dialler.endpoint == endpoint ? &connection->dialler : &connection->listener;
}

static struct side *other_side(const struct side *side)
{
    struct connection *connection = side->connection;
    return side == &connection->dialler ? &connection->listener : &connection->dialler;
}

static struct stage *stage_of(const struct side *side)
{
    return side->connection->network->stage;
}

static void keep_only(struct side *side, size_t count)
{
    for (; side->inbound.count > count; side->inbound.count--) {
        slice_release(&FIFO_LAST(&side->inbound).encoded);
    }
}

void network_release(struct network *network)
{
    for (size_t i = 0; i < network->connections.count; i++) {
        struct connection *connection = network->connections.items[i];
        keep_only(&connection->dialler, 0);
        keep_only(&connection->listener, 0);
        FIFO_RELEASE(&connection->dialler.inbound);
        FIFO_RELEASE(&connection->listener.inbound);
        free(connection);
    }
    ARRAY_RELEASE(&network->connections);
    ARRAY_RELEASE(&network->servers);
    ARRAY_RELEASE(&network->blockages);
}

struct endpoint *network_find(struct network *network, const char *address)
{
    for (size_t i = 0; i < network->servers.count; i++) {
        if (strcmp(network->servers.items[i]->name, address) == 0) {
            return network->servers.items[i];
        }
    }
    return NULL;
}

static void queue(struct side *side, struct slice encoded, uint64_t from_ms)
{
    struct stage *stage = stage_of(side);
    uint64_t due_ms = from_ms + stage_up_to(stage, side->connection->network->delay_ms);
    MUST(FIFO_PUSH(&side->inbound, (struct packet){due_ms, encoded}));
    stage_set(stage, &side->alarm, FIFO_FIRST(&side->inbound).due_ms);
}

static void show(const struct side *side, struct bytes encoded)
{
    struct buffer text = {0};
    transcribe_frame(&text, encoded);
    printf("~ %" PRIu64 " %s>%s %s\n", stage_of(side)->now_ms, other_side(side)->endpoint->name,
           side->endpoint->name, buffer_text(&text));
    buffer_release(&text);
}

static void hand_over(struct side *side, struct slice encoded)
{
    const struct connection *connection = side->connection;
    struct endpoint *endpoint = side->endpoint;
    if (encoded.blob == NULL) {
        side->knows_of_break = side == &connection->dialler;
        endpoint->lose(endpoint->owner, connection->number);
        return;
    }
    stage_trace(stage_of(side), encoded.bytes);
    if (stage_of(side)->shows_frames) {
        show(side, encoded.bytes);
    }
    endpoint->receive(endpoint->owner, connection->number, encoded.bytes);
}

static uint64_t blocked_until_ms(const struct side *side)
{
    const struct network *network = side->connection->network;
    for (size_t i = 0; i < network->blockages.count; i++) {
        const struct blockage *blockage = &network->blockages.items[i];
        if (blockage->from == other_side(side)->endpoint && blockage->to == side->endpoint) {
            return blockage->until_ms;
        }
    }
    return 0;
}

void network_block(struct network *network, const struct endpoint *from, const struct endpoint *to,
                   uint64_t duration_ms)
{
    struct blockage blockage = {from, to, network->stage->now_ms + duration_ms};
    for (struct blockage *old = network->blockages.items;
         old < network->blockages.items + network->blockages.count; old++) {
        if (old->from == from && old->to == to) {
            old->until_ms = MAX(old->until_ms, blockage.until_ms);
            return;
        }
    }
    MUST(ARRAY_PUSH(&network->blockages, blockage));
}

static void deliver(void *owner)
{
    struct side *side = owner;
    struct connection *connection = side->connection;
    struct stage *stage = stage_of(side);
    if (side->inbound.count == 0) {
        return;
    }
    connection->is_made |=
        connection->listener.endpoint->is_listening &&
        MAX(connection->dialler.endpoint->cut_until_ms,
            MAX(blocked_until_ms(side), blocked_until_ms(other_side(side)))) <= stage->now_ms;
    struct packet packet = FIFO_FIRST(&side->inbound);
    uint64_t due_ms = MAX(packet.due_ms, MAX(connection->held_until_ms, blocked_until_ms(side)));
    if (!connection->is_made) {
        due_ms = stage->now_ms + stage_between(stage, DIAL_AGAIN_MS_MIN, DIAL_AGAIN_MS_MAX);
    }
    if (due_ms <= stage->now_ms) {
        FIFO_DROP(&side->inbound);
        hand_over(side, packet.encoded);
        slice_release(&packet.encoded);
    }
    if (side->inbound.count > 0) {
        stage_set(stage, &side->alarm, due_ms);
    }
}

static void begin_side(struct side *side, struct connection *connection, struct endpoint *endpoint)
{
    *side = (struct side){.connection = connection,
                          .endpoint = endpoint,
                          .alarm = {deliver, side, &endpoint->stalled_until_ms, 0, 0}};
}

uint64_t network_dial(struct network *network, struct endpoint *from, struct endpoint *to)
{
    struct connection *connection = must_allocate(sizeof *connection);
    MUST(ARRAY_PUSH(&network->connections, connection));
    connection->network = network;
    connection->number = network->connections.count;
    begin_side(&connection->dialler, connection, from);
    begin_side(&connection->listener, connection, to);
    return connection->number;
}

static void tell_of_break(struct side *side, uint64_t from_ms)
{
    if (!side->has_hung_up && !side->knows_of_break) {
        side->knows_of_break = true;
        queue(side, (struct slice){0}, from_ms);
    }
}

static void garble_last(struct side *side)
{
    size_t count = side->inbound.count;
    if (count > 1 && stage_one_in(stage_of(side), 2)) {
        struct slice last = FIFO_LAST(&side->inbound).encoded;
        FIFO_LAST(&side->inbound).encoded = FIFO_AT(&side->inbound, count - 2).encoded;
        FIFO_AT(&side->inbound, count - 2).encoded = last;
        stage_count(stage_of(side), HAPPENED_FRAME_OVERTAKEN);
    } else {
        keep_only(side, count - 1);
        stage_count(stage_of(side), HAPPENED_FRAME_LOST);
    }
}

void network_send(struct network *network, uint64_t number, const struct endpoint *from,
                  const struct frame *frame)
{
    struct connection *connection = find(network, number);
    struct side *side = side_of(connection, from);
    uint64_t now_ms = network->stage->now_ms;
    if (connection->is_broken || side->has_hung_up) {
        if (now_ms >= connection->silent_until_ms) {
            tell_of_break(side, now_ms);
        }
        return;
    }
    struct slice encoded;
    frame_encode(frame, must_have(slice_allocate(&encoded, frame_size(frame))));
    queue(other_side(side), encoded, now_ms);
    if (connection->frames_to_garble > 0 && --connection->frames_to_garble == 0) {
        garble_last(other_side(side));
    }
}

/* What is not lost may be late enough for a new connection to overtake it. */
static void lose_some(struct side *side)
{
    struct stage *stage = stage_of(side);
    size_t count = side->inbound.count;
    size_t kept = stage_between(stage, 0, count);
    stage->tally->counts[HAPPENED_FRAME_LOST] += count - kept;
    keep_only(side, kept);
    if (kept > 0 && side == &side->connection->listener && stage_one_in(stage, 2)) {
        size_t place = stage_between(stage, 0, kept - 1);
        FIFO_AT(&side->inbound, place).due_ms += stage_between(stage, 0, NETWORK_STRAGGLE_MS);
    }
}

static void mark_broken(struct connection *connection, uint64_t silent_ms)
{
    connection->is_broken = true;
    connection->silent_until_ms = connection->network->stage->now_ms + silent_ms;
    tell_of_break(&connection->dialler, connection->silent_until_ms);
}

static void hang_up(struct side *side, bool lingers, uint64_t silent_ms)
{
    struct connection *connection = side->connection;
    side->has_hung_up = true;
    keep_only(side, 0);
    if (!connection->is_made) {
        keep_only(other_side(side), 0);
    }
    if (!connection->is_broken) {
        if (!lingers) {
            lose_some(other_side(side));
        }
        mark_broken(connection, silent_ms);
    }
}

void network_hang_up(struct network *network, uint64_t number, const struct endpoint *endpoint,
                     bool lingers)
{
    hang_up(side_of(find(network, number), endpoint), lingers, 0);
}

void network_unplug(struct network *network, struct endpoint *endpoint, bool lingers,
                    uint64_t silent_ms)
{
    endpoint->is_listening = false;
    endpoint->stalled_until_ms = 0;
    for (size_t i = 0; i < network->connections.count; i++) {
        struct connection *connection = network->connections.items[i];
        struct side *side = side_of(connection, endpoint);
        if (side->endpoint == endpoint && (connection->is_made || side == &connection->dialler)) {
            hang_up(side, lingers, silent_ms);
        }
    }
}

uint64_t network_pick(struct network *network, struct endpoint *endpoint)
{
    uint64_t picked = 0;
    for (size_t i = 0, count = 0; i < network->connections.count; i++) {
        const struct connection *connection = network->connections.items[i];
        if (connection->dialler.endpoint == endpoint && connection->is_made &&
            !connection->is_broken && stage_one_in(network->stage, ++count)) {
            picked = connection->number;
        }
    }
    return picked;
}

void network_break(struct network *network, uint64_t number, uint64_t silent_ms)
{
    if (number != 0) {
        struct connection *connection = find(network, number);
        stage_count(network->stage, HAPPENED_CONNECTION_BROKEN);
        lose_some(&connection->dialler);
        lose_some(&connection->listener);
        mark_broken(connection, silent_ms);
    }
}

void network_hold(struct network *network, uint64_t number, uint64_t duration_ms)
{
    if (number != 0) {
        struct connection *connection = find(network, number);
        connection->held_until_ms =
            MAX(connection->held_until_ms, network->stage->now_ms + duration_ms);
    }
}

void network_garble(struct network *network, uint64_t number)
{
    if (number != 0) {
        find(network, number)->frames_to_garble = stage_between(network->stage, 1, 3);
    }
}

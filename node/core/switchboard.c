#include "node/core/switchboard.h"

#include "matcher/matcher.h"
#include "proto/base/fifo.h"
#include "proto/base/must.h"
#include "proto/base/random.h"

struct local_frame {
    struct frame frame;
    struct slice envelope; /* Owns the frame's. */
};

struct switchboard {
    struct outlet remote;
    FIFO(struct local_frame) local; /* Bounded by the links' credit. */
    struct broker *broker;
    struct matcher *matcher;
    struct sequencer *sequencer;
    struct core cores[ROLE_COUNT]; /* There is none for ROLE_CLIENT. */
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct switchboard *board = host;
    if (peer != PEER_SELF) {
        board->remote.send(board->remote.host, peer, frame);
        return;
    }
    struct local_frame local = {.frame = *frame};
    MUST(slice_copy(&local.envelope, frame->envelope));
    local.frame.envelope = local.envelope.bytes;
    local.frame.bulk = slice_share(frame->bulk, frame->bulk.bytes);
    MUST(FIFO_PUSH(&board->local, local));
}

struct switchboard *switchboard_new(const struct switchboard_config *config)
{
    struct switchboard *board = must_allocate(sizeof *board);
    struct random random = {config->seed};
    struct outlet outlet = {send_frame, board};
    board->remote = config->outlet;
    board->broker = broker_new(&(struct broker_config){.core = {outlet, random_next(&random)},
                                                       .settings = config->settings,
                                                       .disk = config->disk,
                                                       .notify = config->notify});
    board->matcher = matcher_new(&(struct core_config){outlet, random_next(&random)});
    board->sequencer = sequencer_new(
        &(struct sequencer_config){.core = {outlet, random_next(&random)},
                                   .connections_max = config->settings.connections_max,
                                   .settings = config->delivery});
    board->cores[ROLE_BROKER] = broker_core(board->broker);
    board->cores[ROLE_MATCHER] = matcher_core(board->matcher);
    board->cores[ROLE_SEQUENCER] = sequencer_core(board->sequencer);
    return board;
}

static void release_local(struct local_frame *local)
{
    slice_release(&local->envelope);
    slice_release(&local->frame.bulk);
}

void switchboard_free(struct switchboard *board)
{
    if (board == NULL) {
        return;
    }
    broker_free(board->broker);
    matcher_free(board->matcher);
    sequencer_free(board->sequencer);
    for (size_t i = 0; i < board->local.count; i++) {
        release_local(&FIFO_AT(&board->local, i));
    }
    FIFO_RELEASE(&board->local);
    free(board);
}

struct broker *switchboard_broker(const struct switchboard *board)
{
    return board->broker;
}

/* Delivers the frames that are waiting, but not those that they give rise to. */
static void deliver_local(struct switchboard *board)
{
    for (size_t left = board->local.count; left > 0; left--) {
        struct local_frame local = FIFO_FIRST(&board->local);
        FIFO_DROP(&board->local);
        links_receive(board->cores[local.frame.to].links, PEER_SELF, &local.frame);
        release_local(&local);
    }
}

enum status switchboard_receive(struct switchboard *board, uint64_t peer, struct slice encoded,
                                struct error *error)
{
    struct frame frame;
    enum status status = frame_decode(encoded, &frame, error);
    if (status == STATUS_OK && frame.to == ROLE_CLIENT) {
        status = FAIL(error, STATUS_PROTOCOL, "it sent a frame that is meant for a client");
    }
    if (status != STATUS_OK) {
        switchboard_end_peer(board, peer, error);
        return status;
    }
    /* A client may be acting on what one role told it, so the others must have heard that too. */
    deliver_local(board);
    links_receive(board->cores[frame.to].links, peer, &frame);
    return STATUS_OK;
}

void switchboard_end_peer(struct switchboard *board, uint64_t peer, const struct error *reason)
{
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        links_end_peer(board->cores[role].links, peer, reason);
    }
}

void switchboard_end_remote(struct switchboard *board, const struct error *reason)
{
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        links_end_remote(board->cores[role].links, reason);
    }
}

uint64_t switchboard_step(struct switchboard *board, struct moment now)
{
    uint64_t deadline_ms = DEADLINE_NEVER;
    bool has_news = false;
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        has_news |= role > ROLE_BROKER && board->local.count > 0;
        deliver_local(board);
        uint64_t due_ms = board->cores[role].step(board->cores[role].self, now);
        deadline_ms = MIN(deadline_ms, due_ms);
    }
    return has_news || board->local.count > 0 ? now.steady_ms : deadline_ms;
}

bool switchboard_is_idle(const struct switchboard *board)
{
    bool is_idle = board->local.count == 0;
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        is_idle &= board->cores[role].is_idle(board->cores[role].self);
    }
    return is_idle;
}

#include "controller/detection/widths.h"

#include <math.h>

/* Shares of one node. A stream is cut into pieces no larger than the first, so that several streams
 * pack well, and is narrowed when the pieces would then be below the second. */
#define PIECE_MAX 0.6
#define PIECE_MIN 0.4
#define PIECE_FULL 0.85

#define DRAIN_S 2.0

enum {
    CRAMPED_MS = 600, /* A shorter burst is over before its filters have moved. */
    HOT_MS = 1000,
    ROOMY_MS = 30000,
    ROOMY_DOUBLINGS_MAX = 5,

    /* How long a change waits for nodes that are on their way, so that all join in one. */
    GATHER_MS = 10000,
    GATHER_OVERLOADED_MS = 1000,

    MOVE_MS_MAX = 30000 /* New matchers load their filters afresh, so they wait for the last. */
};

struct occasion {
    const struct supply *supply;
    const struct findings *findings;
    enum layer layer;
    uint64_t now_ms;
};

static void keep_since(uint64_t *since_ms, bool is_so, uint64_t now_ms)
{
    *since_ms = !is_so ? 0 : *since_ms != 0 ? *since_ms : now_ms;
}

static bool has_lasted(uint64_t since_ms, uint64_t span_ms, uint64_t now_ms)
{
    return since_ms != 0 && now_ms - since_ms >= span_ms;
}

static uint32_t width_for(double need)
{
    return (uint32_t)fmin(fmax(ceil(need / PIECE_MAX), 1), OWNERS_MAX);
}

static uint32_t room_for(const struct usage *usage, const struct occasion *occasion)
{
    return MIN(usage->most, MAX(occasion->supply->nodes, 1U));
}

/* `need` is in nodes at work all the time. */
static uint32_t choose_width(struct usage *usage, double need, const struct occasion *occasion)
{
    uint64_t now_ms = occasion->now_ms;
    uint32_t width = MIN(usage->wanted, room_for(usage, occasion));
    uint32_t wider = MIN(width_for(need), room_for(usage, occasion));

    /* Nearly every filter is loaded again, so a small step must be needed. */
    if (occasion->layer == LAYER_MATCHERS && 4 * wider < 5 * width && need < PIECE_FULL * width) {
        wider = MIN(wider, width);
    }
    keep_since(&usage->cramped_ms, width_for(need) > width, now_ms);
    keep_since(&usage->offered_ms, wider > width, now_ms);
    keep_since(&usage->roomy_ms,
               width > 1 && need < PIECE_MIN * (width - 1) && occasion->findings->silent_nodes == 0,
               now_ms);
    usage->roomy_peak = usage->roomy_ms == 0 ? 0 : fmax(usage->roomy_peak, need);

    uint64_t gather_ms = need > width ? GATHER_OVERLOADED_MS : GATHER_MS;
    if (has_lasted(usage->cramped_ms, CRAMPED_MS, now_ms) &&
        has_lasted(usage->offered_ms, occasion->supply->awaits_nodes ? gather_ms : 0, now_ms)) {
        return wider;
    }
    uint64_t roomy_ms = (uint64_t)ROOMY_MS << MIN(usage->hot_spots, (uint32_t)ROOMY_DOUBLINGS_MAX);
    return has_lasted(usage->roomy_ms, roomy_ms, now_ms) ? width_for(usage->roomy_peak) : width;
}

static bool may_change(const struct trend *trend, enum layer layer, uint64_t now_ms)
{
    const struct usage *usage = &trend->usages[layer];
    bool is_free = layer == LAYER_SEQUENCERS || trend->moving_ms == 0 ||
                   has_lasted(trend->moving_ms, MOVE_MS_MAX, now_ms);
    return is_free && !usage->is_pinned && usage->wanted > 0;
}

static void order(const struct pdetection *pdetection, struct trend *trend, enum layer layer,
                  uint32_t width, const char *cause)
{
    const struct pdetection_config *config = &pdetection->config;
    struct usage *usage = &trend->usages[layer];
    if (width != usage->nodes) {
        struct error line;
        error_set(&line, STATUS_OK, "stream '%s' goes from %u to %u %ss: %s", trend->stream.text,
                  usage->nodes, width, role_name(layer_role(layer)), cause);
        config->note(config->host, layer, line.message);
        trend->moving_ms = pdetection->judged_ms;
    }
    trend->ordered_ms = pdetection->judged_ms;
    usage->wanted = width;
    usage->roomy_ms = 0;
    usage->roomy_peak = 0;
    uint32_t widths[LAYER_COUNT];
    for (enum layer each = 0; each < LAYER_COUNT; each++) {
        widths[each] = trend->usages[each].is_pinned ? 1 : trend->usages[each].wanted;
    }
    config->widen(config->host, trend->leader, name_bytes(&trend->stream), widths);
}

static void follow_load(const struct pdetection *pdetection, struct trend *trend,
                        const struct occasion *occasion)
{
    struct usage *usage = &trend->usages[occasion->layer];
    double waiting =
        usage->peak_load > PIECE_MAX ? trend->backlog / fmax(DRAIN_S, trend->move_s) : 0;
    double need = (trend->steady_rate + waiting) * trend_cost_s(pdetection, trend, occasion->layer);
    uint32_t width = choose_width(usage, need, occasion);
    if (width != usage->wanted && may_change(trend, occasion->layer, occasion->now_ms)) {
        struct error cause;
        error_set(&cause, STATUS_OK, "it has work for %.2f, and %u serve", need,
                  occasion->supply->nodes);
        order(pdetection, trend, occasion->layer, width, cause.message);
    }
}

/* Streams that are each narrow enough may still have landed on one node. */
static void mend_hot_spot(struct pdetection *pdetection, const struct occasion *occasion)
{
    struct spread *spread = &pdetection->spreads[occasion->layer];
    struct trend *heaviest = NULL;
    double heaviest_load = 0;
    for (size_t i = 0; i < spread->busiest->stints.count; i++) {
        const struct stint *stint = &spread->busiest->stints.items[i];
        struct trend *trend = map_get(&pdetection->trends, stint->trend);
        const struct usage *usage = trend == NULL ? NULL : &trend->usages[occasion->layer];
        if (usage != NULL && stint->layer == occasion->layer && stint->load > heaviest_load &&
            may_change(trend, occasion->layer, occasion->now_ms) && usage->offered_ms == 0 &&
            occasion->now_ms - usage->changed_ms >= HOT_MS &&
            usage->wanted < room_for(usage, occasion)) {
            heaviest = trend;
            heaviest_load = stint->load;
        }
    }
    if (heaviest != NULL) {
        struct usage *usage = &heaviest->usages[occasion->layer];
        usage->hot_spots++;
        spread->hot_ms = occasion->now_ms;
        order(pdetection, heaviest, occasion->layer, usage->wanted + 1,
              "it is on a node that is full, while others have room");
    }
}

void widths_advance(struct pdetection *pdetection, const struct supply supplies[LAYER_COUNT],
                    const struct findings findings[LAYER_COUNT], uint64_t now_ms)
{
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        struct occasion occasion = {&supplies[layer], &findings[layer], layer, now_ms};
        FOR_EACH(trend, trend, &pdetection->trends)
        {
            const struct reporter *leader = map_get(&pdetection->reporters, trend->leader);
            if (leader != NULL && !reporter_is_silent(leader, now_ms)) {
                follow_load(pdetection, trend, &occasion);
            }
        }
        struct spread *spread = &pdetection->spreads[layer];
        keep_since(&spread->hot_ms, findings[layer].has_hot_spot, now_ms);
        if (has_lasted(spread->hot_ms, HOT_MS, now_ms)) {
            mend_hot_spot(pdetection, &occasion);
        }
    }
}

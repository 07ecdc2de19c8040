#include "proto/cluster/ranking.h"

static bool beats(const struct ranked *one, const struct ranked *other)
{
    return one->is_preferred != other->is_preferred ? one->is_preferred : one->score > other->score;
}

void ranking_offer(struct ranking *ranking, uint64_t id, bool is_preferred, uint64_t score)
{
    if (ranking_find(ranking, id) < ranking->count) {
        return;
    }
    struct ranked offered = {id, is_preferred, score};
    size_t place = ranking->count;
    for (; place > 0 && beats(&offered, &ranking->best[place - 1]); place--) {
        ranking->best[place] = ranking->best[place - 1];
    }
    ranking->best[place] = offered;
    ranking->count += ranking->count < ranking->count_max;
}

size_t ranking_find(const struct ranking *ranking, uint64_t id)
{
    size_t place = 0;
    while (place < ranking->count && ranking->best[place].id != id) {
        place++;
    }
    return place;
}

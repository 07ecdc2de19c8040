#include "controller/policies/tiers.h"

#include "controller/policies/text.h"
#include "proto/base/must.h"

static bool parse(const char *text, struct tiers *tiers)
{
    struct bytes rest = bytes_from_text(text);
    tiers->count = 0;
    while (rest.size == 0 && tiers->count < NODES_MAX) {
        tiers->sizes[tiers->count] = (uint32_t)tiers->count + 1;
        tiers->count++;
    }
    uint32_t last = 0;
    for (bool has_more = rest.size > 0; has_more;) {
        struct bytes digits;
        has_more = text_take(&rest, ',', &digits);
        uint32_t size;
        if (!text_to_count(digits, NODES_MAX, &size) || size <= last) {
            return false;
        }
        last = tiers->sizes[tiers->count++] = size;
    }
    return true;
}

enum status tiers_check(const char *text, struct error *error)
{
    struct tiers tiers;
    if (!parse(text, &tiers)) {
        return FAIL(error, STATUS_INVALID,
                    "tiers is '%s'; use rising sizes from 1 to %d, such as 4,6,8", text, NODES_MAX);
    }
    return STATUS_OK;
}

struct tiers tiers_within(const char *text, const struct situation *situation)
{
    struct tiers tiers;
    MUST(parse(text, &tiers));
    size_t kept = 0;
    for (size_t i = 0; i < tiers.count; i++) {
        uint32_t size = MAX(MIN(tiers.sizes[i], situation->nodes_max), situation->nodes_min);
        if (kept == 0 || size > tiers.sizes[kept - 1]) {
            tiers.sizes[kept++] = MAX(size, 1);
        }
    }
    tiers.count = kept;
    return tiers;
}

uint32_t tiers_nearest(const struct tiers *tiers, double nodes)
{
    size_t i = 0;
    while (i + 1 < tiers->count && 2 * nodes > tiers->sizes[i] + tiers->sizes[i + 1]) {
        i++;
    }
    return tiers->sizes[i];
}

uint32_t tiers_above(const struct tiers *tiers, uint32_t size)
{
    size_t i = 0;
    while (i + 1 < tiers->count && tiers->sizes[i] <= size) {
        i++;
    }
    return tiers->sizes[i];
}

uint32_t tiers_below(const struct tiers *tiers, uint32_t size)
{
    size_t i = tiers->count - 1;
    while (i > 0 && tiers->sizes[i] >= size) {
        i--;
    }
    return tiers->sizes[i];
}

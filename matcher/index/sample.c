#include "matcher/index/sample.h"

#include "matcher/index/scratch.h"

void sample_release(struct sample *sample)
{
    ARRAY_RELEASE(&sample->groups);
    ARRAY_RELEASE(&sample->clips);
    ARRAY_RELEASE(&sample->group_of);
}

size_t sample_bytes(const struct sample *sample)
{
    return SCRATCH_BYTES(&sample->groups) + SCRATCH_BYTES(&sample->clips) +
           SCRATCH_BYTES(&sample->group_of);
}

static struct group *group_for(struct sample *sample, uint32_t dimension)
{
    SCRATCH_EXTEND(&sample->group_of, (size_t)dimension + 1);
    uint32_t *place = &sample->group_of.items[dimension];
    if (*place >= sample->groups.count || sample->groups.items[*place].dimension != dimension) {
        *place = (uint32_t)sample->groups.count;
        MUST(ARRAY_PUSH(&sample->groups, (struct group){.dimension = dimension}));
    }
    return &sample->groups.items[*place];
}

static int compare_sizes(const void *left_group, const void *right_group)
{
    const struct group *left = left_group;
    const struct group *right = right_group;
    if (left->count != right->count) {
        return left->count > right->count ? -1 : 1;
    }
    return left->dimension < right->dimension ? -1 : 1;
}

/* Copies the clips, group by group, to the room after them. */
static void gather_groups(struct sample *sample)
{
    struct clip *end = SCRATCH_ROOM(&sample->clips, sample->clips.count);
    for (size_t i = 0; i < sample->groups.count; i++) {
        end += sample->groups.items[i].count;
        sample->groups.items[i].clips = end;
    }
    for (size_t i = sample->clips.count; i-- > 0;) {
        const struct clip *clip = &sample->clips.items[i];
        struct group *group = &sample->groups.items[sample->group_of.items[clip->test->dimension]];
        *(struct clip *)--group->clips = *clip;
    }
    if (sample->groups.count > 1) {
        qsort(sample->groups.items, sample->groups.count, sizeof(struct group), compare_sizes);
    }
}

void sample_take(struct sample *sample, const struct region *region, struct record *const *records,
                 size_t count)
{
    /* One from each of equal shares, so that no order or rhythm of arrival can bias it. */
    sample->count = MIN(count, SAMPLE_RECORDS_MAX);
    for (size_t i = 0; i < sample->count; i++) {
        size_t first = i * count / sample->count;
        size_t end = (i + 1) * count / sample->count;
        sample->records[i] = records[first + random_below(&sample->random, end - first)];
        prefetch(sample->records[i]);
    }
    sample->groups.count = 0;
    sample->clips.count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct clips clips;
        region_clip_all(region, sample->records[i], &clips);
        for (uint32_t j = 0; j < clips.count; j++) {
            group_for(sample, clips.items[j].test->dimension)->count++;
            MUST(ARRAY_PUSH(&sample->clips, clips.items[j]));
        }
    }
    gather_groups(sample);
}

#include "sequencer/scoring.h"

void scoring_count(struct feed *feed, enum score_count what, uint64_t count)
{
    feed->score.counts[what] += count;
    roster_join(&feed->sequencer->scored, &feed->scored_place, feed);
}

/* All of its events are timed as the first is. */
void scoring_count_delivery(const struct unit *unit, struct bytes run, uint64_t events)
{
    struct feed *feed = unit->feed;
    struct run_reader reader = {0};
    struct run_entry first;
    run_reader_start(&reader, run);
    if (!run_read(&reader, &first)) {
        return;
    }
    scoring_count(feed, SCORE_DELIVERED, events);
    scoring_count(feed, SCORE_DELIVERED_BYTES, run.size);
    uint64_t committed_ns =
        first.position < unit->timed_from ? 0 : chronicle_find(&feed->commits, first.position);
    if (committed_ns != 0) {
        uint64_t now_ns = cluster_clock_ns(feed->sequencer->config.cluster);
        histogram_add(&feed->score.latency, elapsed_ns(committed_ns, now_ns), events);
    }
}

void scoring_tell_broker(struct feed *feed)
{
    Wire__Score score = score_to_wire(&feed->score);
    link_send(feed->broker, ENVELOPE(PROGRESS, Progress, progress, .pass = feed->pass,
                                     .next = feed->next, .matching_ns = feed->matching_ns,
                                     .score = score.n_counts > 0 ? &score : NULL));
    roster_leave(&feed->sequencer->scored, &feed->scored_place);
    feed->score = (struct score){0};
}

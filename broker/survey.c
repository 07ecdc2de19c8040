#include "broker/survey.h"

#include <stdio.h>

#include "broker/locator.h"
#include "broker/report.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    SUBSCRIBERS_AT_ONCE = 256,
    LAGGARDS_MAX = 100,
    CLOCK_SKEW_MS_MAX = 60000
};

struct survey {
    struct link *link;
    struct locator locator;
    bool is_reading;
    struct roster_place place;

    bool is_seek;
    uint64_t unix_ms;

    bool is_list;
    bool is_ranked;
    size_t named;        /* How many there were to choose from. */
    ARRAY(uint64_t) ids; /* In the answer's order, the last first. */
    uint64_t cursor;     /* Of the last of those, as it was when the read began. */
    struct buffer json;
};

static void survey_free(struct survey *survey)
{
    roster_leave(&survey->locator.stream->surveys, &survey->place);
    locator_release(&survey->locator);
    ARRAY_RELEASE(&survey->ids);
    buffer_release(&survey->json);
    free(survey);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    survey_free(owner);
}

static void resume(void *owner, const struct error *failure)
{
    struct survey *survey = owner;
    survey->is_reading = false;
    stream_wake(survey->locator.stream);
    if (failure != NULL) {
        link_close(survey->link, failure);
        survey_free(survey);
    }
}

static struct survey *survey_new(struct stream *stream, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    struct survey *survey = must_allocate(sizeof *survey);
    *survey = (struct survey){.link = link,
                              .locator = {.stream = stream, .resume = resume, .owner = survey},
                              .cursor = POSITION_NEVER};
    roster_join(&stream->surveys, &survey->place, survey);
    link_adopt(link, &handler, survey, 0);
    stream_wake(stream);
    return survey;
}

enum status survey_seek(struct broker *broker, struct link *link, const Wire__Seek *seek,
                        struct error *error)
{
    if (!seek->is_ago && seek->time_ms > broker->now.unix_ms + CLOCK_SKEW_MS_MAX) {
        return FAIL(error, STATUS_INVALID, "the time to start from is in the server's future");
    }
    struct stream *stream;
    enum status status = stream_open(broker, bytes_from_wire(seek->stream),
                                     WIRE__STORAGE__STORAGE_UNSET, &stream, error);
    if (status == STATUS_OK) {
        struct survey *survey = survey_new(stream, link);
        uint64_t now_ms = broker->now.unix_ms;
        survey->is_seek = true;
        survey->unix_ms = seek->is_ago ? now_ms - MIN(seek->time_ms, now_ms) : seek->time_ms;
    }
    return status;
}

static int compare_names(const void *left, const void *right, void *subscribers)
{
    const struct subscriber *first = map_get(subscribers, *(const uint64_t *)left);
    const struct subscriber *second = map_get(subscribers, *(const uint64_t *)right);
    return strcmp(second->name.text, first->name.text);
}

void survey_subscribers(struct stream *stream, struct link *link, const struct subscriber *only)
{
    struct survey *survey = survey_new(stream, link);
    survey->is_list = only == NULL;
    if (only != NULL) {
        MUST(ARRAY_PUSH(&survey->ids, only->id));
        return;
    }
    size_t at = 0;
    for (const struct subscriber *named;
         (named = map_next(&stream->subscribers_by_name, &at)) != NULL;) {
        MUST(ARRAY_PUSH(&survey->ids, named->id));
    }
    if (survey->ids.count > 1) {
        qsort_r(survey->ids.items, survey->ids.count, sizeof(uint64_t), compare_names,
                &stream->subscribers);
    }
}

static bool lags_more(const struct subscriber *one, const struct subscriber *other)
{
    return one->reported != other->reported ? one->reported < other->reported
                                            : strcmp(one->name.text, other->name.text) < 0;
}

/* `worst` is in order, and has room for one more than is kept. */
static size_t rank_laggard(const struct subscriber **worst, size_t count,
                           const struct subscriber *subscriber)
{
    size_t place = count;
    for (; place > 0 && lags_more(subscriber, worst[place - 1]); place--) {
        worst[place] = worst[place - 1];
    }
    worst[place] = subscriber;
    return MIN(count + 1, (size_t)LAGGARDS_MAX);
}

void survey_laggards(struct stream *stream, struct link *link, struct bytes part)
{
    struct survey *survey = survey_new(stream, link);
    survey->is_list = survey->is_ranked = true;
    const struct subscriber *worst[LAGGARDS_MAX + 1];
    size_t count = 0;
    size_t at = 0;
    for (const struct subscriber *named;
         (named = map_next(&stream->subscribers_by_name, &at)) != NULL;) {
        const char *name = named->name.text;
        if (named->born_at != 0 &&
            (part.size == 0 || memmem(name, strlen(name), part.data, part.size) != NULL)) {
            survey->named++;
            count = rank_laggard(worst, count, named);
        }
    }
    while (count > 0) {
        MUST(ARRAY_PUSH(&survey->ids, worst[--count]->id));
    }
}

static void advance_seek(struct survey *survey)
{
    struct location found;
    survey->is_reading = !locator_find(&survey->locator, 0, survey->unix_ms, &found);
    if (survey->is_reading) {
        return;
    }
    /* If events of that time have gone, it starts at one of them, and so is told of the gap. */
    struct log_place first = survey->locator.stream->log.first;
    bool has_lost = first.events > 0 && first.event_ms >= survey->unix_ms;
    link_send(survey->link, ENVELOPE(SOUGHT, Sought, sought,
                                     .position = has_lost ? first.events_end - 1 : found.position));
    link_close(survey->link, NULL);
    survey_free(survey);
}

static void describe_next(struct survey *survey)
{
    const struct subscriber *subscriber =
        map_get(&survey->locator.stream->subscribers, survey->ids.items[survey->ids.count - 1]);
    if (subscriber != NULL && subscriber->born_at != 0) {
        struct location found;
        survey->cursor = MIN(survey->cursor, subscriber->reported);
        survey->is_reading = !locator_find(&survey->locator, survey->cursor, 0, &found);
        if (survey->is_reading) {
            return;
        }
        char *json = report_subscriber(subscriber, survey->cursor, &found, !survey->is_list);
        buffer_print(&survey->json, "%s%s", survey->json.size > 0 ? "," : "", json);
        free(json);
    }
    survey->cursor = POSITION_NEVER;
    survey->ids.count--;
}

static char *write_answer(struct survey *survey)
{
    const struct stream *stream = survey->locator.stream;
    const char *described = buffer_text(&survey->json);
    char *json;
    if (survey->is_ranked) {
        MUST(asprintf(&json, "{\"subscribers\":[%s],\"named\":%zu,\"unnamed\":%zu}", described,
                      survey->named,
                      stream->subscribers.count - stream->subscribers_by_name.count) > 0);
    } else {
        MUST(asprintf(&json, survey->is_list ? "{\"subscribers\":[%s]}" : "%s", described) > 0);
    }
    return json;
}

static void advance_list(struct survey *survey)
{
    for (int i = 0; i < SUBSCRIBERS_AT_ONCE && survey->ids.count > 0 && !survey->is_reading; i++) {
        describe_next(survey);
    }
    if (survey->ids.count > 0) {
        if (!survey->is_reading) {
            stream_wake(survey->locator.stream);
        }
        return;
    }
    if (survey->is_list || survey->json.size > 0) {
        request_answer(survey->link, write_answer(survey));
    } else {
        link_close(survey->link, &(struct error){STATUS_NOT_FOUND, "there is no such subscriber"});
    }
    survey_free(survey);
}

void surveys_advance(struct stream *stream)
{
    struct survey *next = roster_first(&stream->surveys);
    for (struct survey *survey; (survey = next) != NULL;) {
        next = roster_after(&survey->place);
        if (!survey->is_reading) {
            (survey->is_seek ? advance_seek : advance_list)(survey);
        }
    }
}

void surveys_fail(struct stream *stream, const struct error *reason)
{
    while (stream->surveys.count > 0) {
        resume(roster_take(&stream->surveys), reason);
    }
}

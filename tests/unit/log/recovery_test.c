#include "broker/log/recovery.h"
#include "broker/log/segment.h"
#include "broker/log/settings_file.h"
#include "proto/base/hash.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"
#include "proto/event/builder.h"
#include "tests/unit/testing.h"

enum {
    INCARNATION = 77,
    SECTOR_BYTES = 512
};

/* A log of one segment, with where each of its records ends. */
struct sample {
    struct log log;
    struct buffer file;
    ARRAY(struct log_place) ends;
};

struct outcome {
    enum status status;
    struct log_place end;
    size_t kept_bytes;
    uint64_t events_seen;
    struct error error;
};

static void append_events(struct sample *sample, uint32_t count, struct bytes payload)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct batch_writer writer = {0};
    struct buffer body = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct event event;
        event_builder_clear(builder);
        event_builder_set(builder, bytes_from_text("n"), value_integer(i + 1));
        event_builder_set_payload(builder, payload);
        assert_ok(event_builder_finish(builder, &event, NULL));
        assert_ok(batch_writer_add(&writer, &event));
    }
    batch_writer_take(&writer, &body);
    log_append(
        &sample->log,
        &(struct record){.kind = RECORD_EVENTS, .count = count, .body = buffer_bytes(&body)});
    MUST(ARRAY_PUSH(&sample->ends, sample->log.end));
    buffer_release(&body);
    batch_writer_release(&writer);
    event_builder_free(builder);
}

static void sync_group(struct sample *sample)
{
    struct disk_job *job = must_allocate(sizeof *job);
    sample->log.committed = sample->log.written = log_plan_write(&sample->log, job);
    sample->log.synced = sample->log.committed.position;
    assert_int_equal(job->offset, sample->file.size);
    for (size_t i = 0; i < job->pieces.count; i++) {
        buffer_append(&sample->file, job->pieces.items[i].bytes);
    }
    disk_job_free(job);
}

static struct sample make_sample(int groups, int records_each)
{
    struct sample sample = {.log = {.incarnation = INCARNATION, .segment_bytes = MIB}};
    for (int group = 0; group < groups; group++) {
        for (int i = 0; i < records_each; i++) {
            append_events(&sample, (uint32_t)(1 + i % 5), bytes_from_text("some payload"));
        }
        sync_group(&sample);
    }
    return sample;
}

static void release_sample(struct sample *sample)
{
    log_release(&sample->log);
    buffer_release(&sample->file);
    ARRAY_RELEASE(&sample->ends);
}

static void count_events(void *total, const struct record *record, const struct names *names)
{
    assert_int_equal(names_count(names), 1);
    *(uint64_t *)total += record->count;
}

static struct outcome recover(struct bytes contents, bool is_last)
{
    struct log log = {0};
    struct outcome outcome = {0};
    outcome.status = recovery_read(&log, &(struct segment_file){0, contents, is_last},
                                   &(struct recovery_observer){count_events, &outcome.events_seen},
                                   &outcome.kept_bytes, &outcome.error);
    outcome.end = log.committed;
    log_release(&log);
    return outcome;
}

/* Where the last record that lies wholly below `offset` ends. */
static struct log_place whole_below(const struct sample *sample, size_t offset)
{
    struct log_place place = {0};
    for (size_t i = 0; i < sample->ends.count; i++) {
        if (SEGMENT_HEADER_BYTES + sample->ends.items[i].bytes <= offset) {
            place = sample->ends.items[i];
        }
    }
    return place;
}

static void assert_opens_with(struct outcome outcome, struct log_place whole)
{
    assert_ok(outcome.status);
    assert_int_equal(outcome.end.position, whole.position);
    assert_int_equal(outcome.events_seen, whole.events);
    assert_int_equal(outcome.kept_bytes, whole.bytes == 0 ? 0 : SEGMENT_HEADER_BYTES + whole.bytes);
}

TEST(a_log_cut_at_any_byte_opens_with_every_whole_record)
{
    struct sample sample = make_sample(4, 6);
    for (size_t size = 0; size <= sample.file.size; size++) {
        assert_opens_with(recover(bytes_of(sample.file.data, size), true),
                          whole_below(&sample, size));
    }
    release_sample(&sample);
}

TEST(a_tail_that_was_never_written_is_cut)
{
    struct sample sample = make_sample(2, 6);
    for (size_t size = sample.file.size; size-- > SEGMENT_HEADER_BYTES;) {
        sample.file.data[size] = 0;
        assert_opens_with(recover(buffer_bytes(&sample.file), true), whole_below(&sample, size));
    }
    memset(sample.file.data, 0, sample.file.size);
    assert_opens_with(recover(buffer_bytes(&sample.file), true), (struct log_place){0});
    release_sample(&sample);
}

TEST(a_flipped_bit_before_the_last_record_is_damage_and_says_where)
{
    struct sample sample = make_sample(3, 4);
    size_t last_record = SEGMENT_HEADER_BYTES + sample.ends.items[sample.ends.count - 2].bytes;
    for (size_t at = 0; at < last_record; at++) {
        sample.file.data[at] ^= 0x10;
        struct outcome outcome = recover(buffer_bytes(&sample.file), true);
        sample.file.data[at] ^= 0x10;

        assert_int_equal(outcome.status, STATUS_DAMAGED);
        assert_contains(outcome.error.message, "00000000000000000000.log");
        assert_int_equal(outcome.end.position, whole_below(&sample, at).position);
    }
    release_sample(&sample);
}

TEST(a_lost_sector_is_a_tear_in_the_last_group_and_damage_in_an_earlier_one)
{
    struct sample sample = make_sample(2, 30);
    size_t last_group = SEGMENT_HEADER_BYTES + sample.ends.items[29].bytes;
    for (size_t at = SECTOR_BYTES; at + SECTOR_BYTES < sample.file.size; at += SECTOR_BYTES) {
        uint8_t kept[SECTOR_BYTES];
        memcpy(kept, sample.file.data + at, sizeof kept);
        memset(sample.file.data + at, 0, sizeof kept);
        struct outcome outcome = recover(buffer_bytes(&sample.file), true);
        memcpy(sample.file.data + at, kept, sizeof kept);

        if (at < last_group) {
            assert_int_equal(outcome.status, STATUS_DAMAGED);
        } else {
            assert_opens_with(outcome, whole_below(&sample, at));
        }
    }
    release_sample(&sample);
}

TEST(records_of_another_log_in_a_payload_are_not_taken_for_witnesses)
{
    struct sample other = {.log = {.incarnation = INCARNATION + 1, .segment_bytes = MIB}};
    for (int i = 0; i < 20; i++) {
        append_events(&other, 1, (struct bytes){0});
        sync_group(&other);
    }
    struct sample sample = make_sample(1, 2);
    append_events(&sample, 1, buffer_bytes(&other.file));
    sync_group(&sample);

    assert_opens_with(recover(bytes_of(sample.file.data, sample.file.size - 1), true),
                      sample.ends.items[1]);
    release_sample(&other);
    release_sample(&sample);
}

TEST(only_the_last_segment_may_be_torn_and_none_may_be_missing)
{
    struct sample sample = make_sample(1, 3);
    assert_ok(recover(buffer_bytes(&sample.file), false).status);
    assert_int_equal(recover(bytes_of(sample.file.data, sample.file.size - 1), false).status,
                     STATUS_DAMAGED);

    struct log log = {0};
    size_t kept_bytes;
    struct error error;
    assert_int_equal(recovery_read(&log,
                                   &(struct segment_file){6, buffer_bytes(&sample.file), true},
                                   NULL, &kept_bytes, &error),
                     STATUS_DAMAGED);
    assert_contains(error.message, "ends at position 0");
    release_sample(&sample);
}

TEST(a_later_format_is_refused_by_its_version_and_not_cut)
{
    struct sample sample = make_sample(1, 1);
    store_u32(sample.file.data + 8, SEGMENT_VERSION + 1);
    store_u64(sample.file.data + 32, hash_bytes(bytes_of(sample.file.data, 32), 0));

    struct outcome outcome = recover(buffer_bytes(&sample.file), true);

    assert_int_equal(outcome.status, STATUS_DAMAGED);
    assert_contains(outcome.error.message, "format version 2");
    release_sample(&sample);
}

TEST(a_settings_file_reads_back_and_any_change_to_it_is_noticed)
{
    struct buffer file = {0};
    Wire__Settings settings;
    settings_file_encode(WIRE(Settings, settings, .storage = WIRE__STORAGE__STORAGE_MEMORY), &file);
    assert_ok(settings_file_decode(buffer_bytes(&file), &settings, NULL));
    assert_int_equal(settings.storage, WIRE__STORAGE__STORAGE_MEMORY);

    for (size_t at = 0; at < file.size; at++) {
        assert_int_equal(settings_file_decode(bytes_of(file.data, at), &settings, NULL),
                         STATUS_DAMAGED);
        file.data[at] ^= 1;
        assert_int_equal(settings_file_decode(buffer_bytes(&file), &settings, NULL),
                         STATUS_DAMAGED);
        file.data[at] ^= 1;
    }
    buffer_release(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_cut_at_any_byte_opens_with_every_whole_record),
        cmocka_unit_test(a_tail_that_was_never_written_is_cut),
        cmocka_unit_test(a_flipped_bit_before_the_last_record_is_damage_and_says_where),
        cmocka_unit_test(a_lost_sector_is_a_tear_in_the_last_group_and_damage_in_an_earlier_one),
        cmocka_unit_test(records_of_another_log_in_a_payload_are_not_taken_for_witnesses),
        cmocka_unit_test(only_the_last_segment_may_be_torn_and_none_may_be_missing),
        cmocka_unit_test(a_later_format_is_refused_by_its_version_and_not_cut),
        cmocka_unit_test(a_settings_file_reads_back_and_any_change_to_it_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

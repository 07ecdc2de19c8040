/* Turns the bytes of one file, pipe or request into events: CSV, TSV, JSON Lines, concatenated JSON
 * objects, a JSON array, or a GeoJSON FeatureCollection. docs/formats.md gives the rules.
 *
 *     status = reader_new(&options, &limits, &sink, &reader, error);
 *     status = reader_push(reader, chunk, error);     for each chunk
 *     status = reader_finish(reader, error);
 *     reader_free(reader);
 *
 * It does no I/O, its memory is bounded by the limits, and what it gives does not depend on where
 * the chunks end. Messages start with the place, as "quakes.csv:7: " or, with no name, "line 7: ".
 */
#pragma once

#include "proto/base/limits.h"
#include "proto/event/event.h"

enum reader_format {
    FORMAT_AUTO, /* By the name's extension, or else by the first bytes. */
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON, /* Either JSON format reads every layout of JSON. */
    FORMAT_JSONL,
};

#define READER_NO_HEADER UINT64_MAX

/* A zeroed struct is the defaults. Strings are borrowed until the reader is freed. */
struct reader_options {
    const char *name; /* Of the file, or NULL. */
    /* Set for a regular file or a whole request: the reader may then look some rows ahead to settle
     * a table's layout. For a pipe, it gives each event as soon as it is complete. */
    bool may_look_ahead;

    enum reader_format format;        /* --format */
    const char *encoding;             /* --encoding: a name that iconv knows. NULL is UTF-8. */
    bool skip_bad;                    /* --skip-bad */
    ARRAY(const char *) null_words;   /* --null */
    ARRAY(const char *) text_columns; /* --text */
    char delimiter;                   /* --delimiter, or 0 to find it. */
    char decimal;                     /* --decimal: '.' or ',', or 0 to find it. */
    uint64_t header_row;              /* --header-row: a line, READER_NO_HEADER, or 0 to find it. */
};

/* Sets an option from its flag's name, without the dashes, and the value as a user wrote it:
 *
 *     format       csv, tsv, json, geojson, jsonl or ndjson
 *     encoding     such as latin1, windows-1252 or utf-16
 *     null, text   a word or a column's name; each call adds one
 *     delimiter    one character, or tab, \t, comma, semicolon, pipe or space
 *     decimal      . or , or point or comma
 *     header-row   a line's number, or 0 or none for a table with no header
 *
 * STATUS_INVALID for a bad value, and STATUS_NOT_FOUND for any other name. */
MUST_USE enum status reader_options_set(struct reader_options *options, const char *name,
                                        const char *value, struct error *error);

/* Frees the two lists. Copies of the struct share them, so release only one. */
void reader_options_release(struct reader_options *options);

/* What a callback is given is valid only during the call. */
struct reader_sink {
    void *context;
    /* The event is valid and within the limits, and began on `line`. Events with like keys share
     * one names table. Any status but STATUS_OK stops the reader, which returns it with `error`
     * untouched. */
    enum status (*event)(void *context, const struct event *event, uint64_t line,
                         struct error *error);
    /* Each warning comes once. May be NULL. */
    void (*warning)(void *context, const char *message);
    /* With `skip_bad`, the place and cause of each bad row. May be NULL. */
    void (*skipped)(void *context, const char *message);
};

struct reader;

/* Copies the three structs. STATUS_INVALID for an unknown encoding. */
MUST_USE enum status reader_new(const struct reader_options *options, const struct limits *limits,
                                const struct reader_sink *sink, struct reader **reader,
                                struct error *error);
void reader_free(struct reader *reader);

/* Bad input is STATUS_INVALID, or STATUS_LIMIT past a limit; events already given stand.
 * `skip_bad` passes over a bad row, but not a fault of the whole input, such as its encoding or its
 * header. After a failure, only reader_skipped and reader_free may be called. */
MUST_USE enum status reader_push(struct reader *reader, struct bytes chunk, struct error *error);

/* Ends the input, which may give more events or show that it was cut short. */
MUST_USE enum status reader_finish(struct reader *reader, struct error *error);

/* How many bad rows were passed over. */
uint64_t reader_skipped(const struct reader *reader);

/* How a function reports failure: a status for the program, and a message for a person. */
#pragma once

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The numbers are those of seula.h and of the wire. Add at the end only. */
enum status {
    STATUS_OK,
    STATUS_INVALID,
    STATUS_LIMIT,
    STATUS_TIMEOUT,
    STATUS_END,
    STATUS_NOT_FOUND,
    STATUS_CONFLICT,
    STATUS_UNAVAILABLE,
    STATUS_UNCONFIRMED,
    STATUS_GAP,
    STATUS_FULL,
    STATUS_DAMAGED,
    STATUS_PROTOCOL,
    STATUS_SYSTEM,
    STATUS_NO_MEMORY,
    STATUS_RESET,
    STATUS_EXPIRED,
    STATUS_SUPERSEDED,
    STATUS_DENIED,
    STATUS_COUNT,
};

enum {
    ERROR_MESSAGE_BYTES = 1024
};

struct error {
    enum status status;
    char message[ERROR_MESSAGE_BYTES];
};

/* How much a line of the operator's log matters. */
enum severity {
    SEVERITY_INFO,
    SEVERITY_WARNING, /* Something is amiss, and the work goes on. */
    SEVERITY_ERROR,   /* Some work has stopped. */
};

const char *severity_name(enum severity severity);

/* One lower-case word or two, such as "not-found". */
const char *status_name(enum status status);

/* The functions below accept a NULL `error`. A long message is cut between characters. */
PRINTF_LIKE(3) void error_set(struct error *error, enum status status, const char *format, ...);

/* Puts context, such as "quakes.csv:7: ", before the message. */
PRINTF_LIKE(2) void error_prefix(struct error *error, const char *format, ...);

/* Sets `error` and has the value `status`: `return FAIL(error, STATUS_INVALID, "...")`. */
#define FAIL(error, code, ...) (error_set((error), (code), __VA_ARGS__), (enum status)(code))
#define FAIL_NO_MEMORY(error) FAIL((error), STATUS_NO_MEMORY, "out of memory")

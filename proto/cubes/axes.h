/* The attributes that cuts are made on, and where a value lies along each: its *key*.
 *
 * Values that value_compare finds equal have one key. A number's key ranks the greatest double that
 * is not above it, so comparing it with a cut's key is value_compare with that cut's number. */
#pragma once

#include "proto/event/event.h"

enum {
    AXES_MAX = 16,
    AXIS_NONE = AXES_MAX,
    AXIS_PATH_BYTES_MAX = 256,
    AXIS_KEY_OTHER = 0 /* Of whatever is missing, mistyped or NaN. */
};

struct axis {
    struct bytes path;
    unsigned kind; /* KIND_NUMBER or KIND_TEXT. One path may have an axis of each. */
};

/* A bit for each axis whose path is a name, or may lead inside the value that has that name. */
struct name_axes {
    uint16_t whole;
    uint16_t inside;
};

/* It owns the paths. A zeroed struct has no axes. */
struct axes {
    uint32_t count;
    struct axis items[AXES_MAX];
    struct buffer names; /* The table that `by_name` is for, encoded. */
    ARRAY(struct name_axes) by_name;
};

void axes_release(struct axes *axes);

/* Its number, or AXIS_NONE. */
uint32_t axes_find(const struct axes *axes, struct axis axis);

/* Its number, new or old. AXIS_NONE if there is no room, or it is not fit to be an axis. Every axis
 * comes before the first table of names. */
uint32_t axes_add(struct axes *axes, struct axis axis);

/* It costs one comparison if the table has the same contents as the last. */
void axes_use_names(struct axes *axes, const struct names *names);

/* Gives the event's key on each axis. It has the names last used. */
void axes_read(const struct axes *axes, const struct event *event, uint64_t keys[AXES_MAX]);

uint64_t axis_key(unsigned kind, const struct value *value);

/* The least number that has this key. NaN if it is outside the keys of numbers. */
double axis_number(uint64_t key);

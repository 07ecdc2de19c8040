/* Tells a FeatureCollection from an ordinary object, by the object's own members as they are
 * scanned. Its `features` may come before its `type`, so it is held like any other object, and read
 * again from `features_offset` once it is known to be a collection. */
#pragma once

#include "proto/base/bytes.h"

/* A zeroed struct is the start of an object. */
struct geojson_clues {
    enum {
        GEOJSON_OTHER,
        GEOJSON_TYPE,
        GEOJSON_FEATURES
    } key; /* The latest. */
    bool has_type;
    bool is_collection;
    bool is_weighed;
    size_t features_offset; /* In the object's text, after the [. 0 until it is found. */
    uint64_t features_line;
};

/* Each of these three is true if the features are now to be read as events. */
bool geojson_note_string(struct geojson_clues *clues, struct bytes string, bool is_value);
bool geojson_note_list(struct geojson_clues *clues, size_t offset, uint64_t line);

/* For an object that awaits its type, and has grown too large to be an event. */
bool geojson_weigh(struct geojson_clues *clues, struct bytes text);

static inline bool geojson_awaits_type(const struct geojson_clues *clues)
{
    return clues->features_offset > 0 && !clues->has_type && !clues->is_weighed;
}

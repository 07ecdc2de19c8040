#include "proto/formats/geojson.h"

bool geojson_note_string(struct geojson_clues *clues, struct bytes string, bool is_value)
{
    if (!is_value) {
        clues->key = bytes_equal(string, bytes_from_text("type"))       ? GEOJSON_TYPE
                     : bytes_equal(string, bytes_from_text("features")) ? GEOJSON_FEATURES
                                                                        : GEOJSON_OTHER;
    } else if (clues->key == GEOJSON_TYPE) {
        clues->has_type = true;
        clues->is_collection = bytes_equal(string, bytes_from_text("FeatureCollection"));
    }
    return clues->is_collection && clues->features_offset > 0;
}

bool geojson_note_list(struct geojson_clues *clues, size_t offset, uint64_t line)
{
    if (clues->key != GEOJSON_FEATURES) {
        return false;
    }
    clues->features_offset = offset;
    clues->features_line = line;
    return clues->is_collection;
}

bool geojson_weigh(struct geojson_clues *clues, struct bytes text)
{
    static const char feature[] = "\"Feature\"";
    struct bytes features = bytes_after(text, clues->features_offset);
    clues->is_weighed = true;
    return memmem(features.data, features.size, feature, strlen(feature)) != NULL;
}

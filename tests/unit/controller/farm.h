/* A scaler in simulated time, with a driver, a store and nodes that a test controls. */
#pragma once

#include "controller/scaler.h"
#include "tests/unit/testing.h"

#define SECOND_MS ((uint64_t)1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)

#define MATCHER(number) "seula-matcher-" #number
#define SEQUENCER(number) "seula-sequencer-" #number

enum {
    FARM_NODES_MAX = 64
};

struct machine {
    char name[NODE_NAME_BYTES];
    char type[NODE_TYPE_NAME_BYTES];
    enum layer layer;
    enum duty duty;
    bool is_by_hand;
    bool is_mute;
    double load;
    uint64_t answers_ms;
    uint64_t ready_ms;
    uint64_t drained_ms;
};

struct open_call {
    struct driver_call call;
    uint64_t due_ms;
    bool is_orphan; /* Its controller has died, but it is carried out. */
};

struct farm {
    struct tuning tuning;
    struct scaler *scaler;
    struct moment now;

    /* For a test to set. */
    struct findings findings[LAYER_COUNT];
    uint64_t startup_ms;
    uint64_t loading_ms; /* The end of a start-up, in which the node answers. */
    uint64_t drain_ms;
    uint64_t call_ms;
    uint64_t start_call_ms; /* On top of that, so that other calls overtake a start. */
    bool fails[DRIVER_LIST + 1];
    bool is_store_down;
    bool has_no_driver;
    bool is_local;
    bool has_orders; /* It then acts as a StatefulSet, which has no gaps. */

    struct machine machines[FARM_NODES_MAX];
    size_t machine_count;
    struct open_call calls[4 * FARM_NODES_MAX];
    size_t call_count;
    struct buffer offered;
    struct buffer stored;

    uint32_t submitted[DRIVER_LIST + 1];
    uint32_t keeps;
    uint32_t rough_stops;     /* Of a node that answered, and was not drained. */
    uint32_t unordered_stops; /* Of a node with a higher one in its layer. */
    struct buffer log;
};

/* `settings` are NAME=VALUE with spaces between. Each layer has one node started by hand. Unless a
 * policy is named, the policy does as farm_wish says. The scaler is made at the first step. */
struct farm *farm_new(const char *settings);
void farm_free(struct farm *farm);

/* The flags of the next controller. */
void farm_set_flags(struct farm *farm, const char *settings);

/* With 0 the policy is content. */
void farm_wish(struct farm *farm, enum layer layer, uint32_t nodes);
void farm_wish_second_type(struct farm *farm, uint32_t nodes);

void farm_step(struct farm *farm);
void farm_run(struct farm *farm, uint64_t duration_ms);

/* Asks for so many matchers, and lets new ones come up. */
void farm_size(struct farm *farm, uint32_t nodes);

/* The next step makes another controller, from what was stored. */
void farm_kill_controller(struct farm *farm, bool lands_last_record);

/* The parts of a step: the sample, the answer to a record, and the calls that are due. */
void farm_begin_step(struct farm *farm);
void farm_store(struct farm *farm);
void farm_answer(struct farm *farm);

/* A node that is up, with no word to the scaler. */
struct machine *farm_add(struct farm *farm, enum layer layer, const char *name, bool is_by_hand);
struct machine *farm_find(struct farm *farm, const char *name);
void farm_remove(struct farm *farm, const char *name);

/* The driver's nodes that exist. */
uint32_t farm_running(const struct farm *farm, enum layer layer);

struct scaler_counts farm_matchers(const struct farm *farm);

/* As scaler_describe has it, or "gone". It lasts until the next call. */
const char *farm_state(const struct farm *farm, const char *name);

/* How often the operator's log has the text. */
uint32_t farm_told(struct farm *farm, const char *text);

/* `changes` have spaces between them. */
enum status farm_tune(struct farm *farm, const char *changes, struct error *error);

#define assert_state(farm, name, state) assert_string_equal(farm_state((farm), (name)), (state))

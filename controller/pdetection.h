/* PDetection: turns the nodes' samples into findings for PProvision, and says how wide each stream
 * should be. It keeps nothing that matters. */
#pragma once

#include "controller/findings.h"
#include "proto/wire/wire.h"

/* What a layer has to give. */
struct supply {
    uint32_t nodes;    /* That answer, and take work. */
    bool awaits_nodes; /* More are on their way. */
};

struct pdetection_config {
    /* Each is an order for a stream's leader. They never call back. */
    void (*widen)(void *host, uint64_t leader, struct bytes stream,
                  const uint32_t widths[LAYER_COUNT]);
    void (*recut)(void *host, uint64_t leader, struct bytes stream);

    /* Says why, for the history. `text` names the stream. */
    void (*note)(void *host, enum layer layer, const char *text);
    void *host;
};

struct pdetection;

struct pdetection *pdetection_new(const struct pdetection_config *config);
void pdetection_free(struct pdetection *pdetection);

/* From now on the node is silent whenever its samples are late. */
void pdetection_expect(struct pdetection *pdetection, uint64_t node, uint64_t now_ms);
void pdetection_forget(struct pdetection *pdetection, uint64_t node);

void pdetection_hear(struct pdetection *pdetection, uint64_t node, const Wire__Sample *sample,
                     uint64_t now_ms);

/* At every sample. The findings last until the next call of any function here. */
void pdetection_judge(struct pdetection *pdetection, const struct supply supplies[LAYER_COUNT],
                      uint64_t now_ms, struct findings findings[LAYER_COUNT]);

/* The node's share of time in per-event work, in its last sample. */
double pdetection_load(const struct pdetection *pdetection, uint64_t node);

/* Reads every stream in the data folder into a new broker, and cuts torn tails. A stream that
 * cannot be read is stopped, and does not keep the others from serving. */
#pragma once

#include "broker/broker.h"
#include "node/disk/folder.h"

/* `say` is told of each cut. It fails only if the streams cannot be listed. */
MUST_USE enum status restore_streams(const struct folder *folder, struct broker *broker,
                                     void (*say)(const char *format, ...), struct error *error);

/* Tells the controller how the cubes of a stream with several matchers are doing, about once a
 * second while its log grows, and takes the controller's orders. */
#pragma once

#include "broker/pass/state.h"

void oversight_advance(struct stream *stream);

/* The operator's requests about scaling. A change is answered once it has been stored. */
#pragma once

#include "controller/office.h"

MUST_USE enum status desk_accept(struct office *office, struct link *link,
                                 const Wire__Request *request, struct error *error);

/* Answers those that wait, if their changes are stored. */
void desk_advance(struct office *office);

/* Refuses those that wait. With no `reason` their links are left alone, being gone already. */
void desk_close(struct office *office, const struct error *reason);

/* Does a broker's disk jobs, with calls that block. */
#pragma once

#include "broker/disk.h"
#include "node/disk/folder.h"

/* What a stream's folder is renamed to, before a number, so that it goes at once. */
#define DELETED_PREFIX ".deleted-"

/* With a stream's name, the last copy of it that was set aside. */
#define ASIDE_PREFIX ".aside-"

/* Sets the job's error. Jobs of different streams may run at once. */
void job_run(struct folder *folder, struct disk_job *job);

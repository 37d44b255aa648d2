/* Keeping a finished pass. */
#ifndef TARE_REGIONS_RECORD_H
#define TARE_REGIONS_RECORD_H

#include "regions/thread.h"

/* Makes the difference of two tallies the thread's last pass, and adds it to the region. */
void record_pass(struct thread *thread, const struct tare_region *region, const struct tally *end,
                 const struct tally *begin);

#endif

/* Puts a native run's samples and times into the profile of a translated run of the same command.
 */
#ifndef TARE_COLLECT_MEMORY_MODEL_JOIN_H
#define TARE_COLLECT_MEMORY_MODEL_JOIN_H

#include "collect/memory_model.h"

/* Renumbers the sites in the evidence's timeline, and warns if the runs cannot have done the same.
 */
void memory_join_runs(const struct profile *native, struct profile *profile,
                      struct memory_evidence *evidence);

#endif

/* Tells the virtual PMU which events it may answer on this processor. */
#ifndef TARE_COLLECT_TRANSLATED_PMU_H
#define TARE_COLLECT_TRANSLATED_PMU_H

#include "wire/virtual_pmu.h"

void virtual_pmu_describe(struct virtual_pmu *pmu);

#endif

#ifndef TARE_REGIONS_OUTPUT_H
#define TARE_REGIONS_OUTPUT_H

/* Writes the file that the settings name, if any. */
void output_at_exit(void);

#endif

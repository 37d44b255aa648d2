/* The counts of libexec/tare/tare-known, a program short enough to count by hand. It is built only
 * where there is a translator. Its source includes this file, so there is no C here. */
#ifndef TARE_ARCH_KNOWN_PROGRAM_H
#define TARE_ARCH_KNOWN_PROGRAM_H

#define KNOWN_PROGRAM_NAME "tare-known"
#define KNOWN_PROGRAM_PASSES 600
#define KNOWN_PROGRAM_INSTRUCTIONS (4 + 10 * KNOWN_PROGRAM_PASSES + KNOWN_PROGRAM_PASSES / 2)

#endif

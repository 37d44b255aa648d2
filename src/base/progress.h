/* One passing line on standard error that says what a long command is doing. Show it only while no
 * measured program can write there. It appears only in the foreground of a terminal. */
#ifndef TARE_BASE_PROGRESS_H
#define TARE_BASE_PROGRESS_H

#include <stdbool.h>

/* False under NO_COLOR, and on a dumb terminal. */
bool escape_codes_wanted(void);

/* Replaces the line. The text is tare's own, in ASCII. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same once a program's output has been shown, whose last line may have no end. */
void progress_show_below_program(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);

/* On a terminal, leaves the program's last line, unless progress has done so. */
void progress_leave_program(void);

#endif

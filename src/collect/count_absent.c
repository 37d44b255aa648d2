/* Built in place of the translator and the stepper, on processors that have neither. */
#include "collect/count.h"
#include "collect/launch.h"

bool count_translated(const struct count_options *options, struct profile *profile,
                      struct error *error)
{
    (void)options, (void)profile;
    error->status = LAUNCH_OWN_FAILURE;
    return fail(error, "exact counts need an x86-64 processor; use tare stat for the hardware's "
                       "counts, and tare sample for functions");
}

bool count_stepped(const struct count_options *options, struct profile *profile,
                   struct error *error)
{
    return count_translated(options, profile, error);
}

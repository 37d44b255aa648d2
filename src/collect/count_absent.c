/* Built in place of the translator, on processors that have none. */
#include "collect/count.h"
#include "collect/launch.h"

bool count_translated(const struct count_options *options, struct profile *profile,
                      struct error *error)
{
    (void)options, (void)profile;
    error->status = LAUNCH_OWN_FAILURE;
    return fail(error, "the translator needs an x86-64 processor; use tare count --step for exact "
                       "counts, slowly, or tare stat for the hardware's");
}

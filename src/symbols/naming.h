/* Gives functions the names that people read, and the ids that match across builds. */
#ifndef TARE_SYMBOLS_NAMING_H
#define TARE_SYMBOLS_NAMING_H

#include "base/map.h"
#include "profile/profile.h"
#include "symbols/layout.h"

/* Starts as {.profile = profile}. */
struct namer {
    struct profile *profile;
    struct map id_uses;
    const char *module_name, *module_id;
    bool program_seen;
};

/* Call for each module in the profile's order, before naming its functions. */
void namer_enter_module(struct namer *namer, const struct profile_module *module);
/* Fills in id, name, symbol, file and flags from the piece at the function's entry. */
void namer_name(struct namer *namer, struct profile_function *function, const struct piece *piece);
void namer_free(struct namer *namer);

#endif

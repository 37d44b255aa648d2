/* Moves values between a profile and the bytes of a section. The same calls serve both
 * directions, so a section's layout is written once. Writing never changes a value. Reading
 * never fails half-way: bad bytes set `damaged`, and whatever is read after that is harmless. */
#ifndef TARE_PROFILE_CODEC_H
#define TARE_PROFILE_CODEC_H

#include "profile/profile.h"

struct codec {
    bool reading, damaged;
    byte_array written;
    const byte_array *verbatim; /* written in place of `written`, to spare a copy */
    const uint8_t *next, *end;  /* what is left to read */
    struct arena *arena;        /* for text that is read */
};

enum {
    CODEC_LONGEST_NUMBER = 10
};

/* By value, so that a codec in a local variable can stay in registers. */
byte_array codec_grown(byte_array written);

static inline void codec_require(struct codec *codec, bool condition)
{
    if (codec->reading && !condition) {
        codec->damaged = true;
        codec->next = codec->end;
    }
}

static inline uint64_t codec_read_number(struct codec *codec)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && codec->next < codec->end; shift += 7) {
        uint8_t byte = *codec->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    codec_require(codec, false);
    return 0;
}

/* Writes the value and returns it, or ignores it and returns the one read. */
static inline uint64_t codec_number(struct codec *codec, uint64_t value)
{
    if (codec->reading)
        return codec_read_number(codec);
    if (codec->written.capacity - codec->written.count < CODEC_LONGEST_NUMBER)
        codec->written = codec_grown(codec->written);
    uint8_t *next = codec->written.items + codec->written.count;
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7)
        *next++ = (uint8_t)(rest | 0x80);
    *next++ = (uint8_t)rest;
    codec->written.count = (size_t)(next - codec->written.items);
    return value;
}

/* An integer, boolean or enumeration that must be below `limit`. */
#define codec_below(codec, field, limit)                                                           \
    do {                                                                                           \
        uint64_t value_ = codec_number(codec, (uint64_t) * (field));                               \
        if ((codec)->reading) {                                                                    \
            codec_require(codec, value_ < (limit));                                                \
            *(field) = (__typeof__(*(field)))((codec)->damaged ? 0 : value_);                      \
        }                                                                                          \
    } while (0)

static inline void codec_u64(struct codec *codec, uint64_t *field)
{
    uint64_t value = codec_number(codec, *field);
    if (codec->reading)
        *field = value;
}

static inline void codec_u32(struct codec *codec, uint32_t *field)
{
    codec_below(codec, field, UINT32_MAX + 1ULL);
}

/* A value that is usually close to `base`, on either side. */
static inline uint64_t codec_near(struct codec *codec, uint64_t value, uint64_t base)
{
    uint64_t difference = value - base;
    uint64_t folded = codec_number(codec, (difference << 1) ^ -(difference >> 63));
    return base + ((folded >> 1) ^ -(folded & 1));
}

/* One of a series that never goes down; `previous` starts at 0. */
static inline void codec_ascending(struct codec *codec, uint64_t *field, uint64_t *previous)
{
    uint64_t value = *previous + codec_number(codec, *field - *previous);
    codec_require(codec, value >= *previous);
    if (codec->reading)
        *field = value;
    *previous = value;
}

/* An index below `limit`, or PROFILE_NONE. */
void codec_optional_index(struct codec *codec, uint32_t *field, size_t limit);
void codec_real(struct codec *codec, double *field);
void codec_text(struct codec *codec, const char **field);
void codec_optional_text(struct codec *codec, const char **field);
void codec_texts(struct codec *codec, text_array *texts);
void codec_figure(struct codec *codec, struct figure *figure);
/* A whole section that is nothing but these bytes. */
void codec_verbatim(struct codec *codec, byte_array *bytes);

/* An array's length; reading fills it with zeroed items. `least_bytes` is the fewest that an item
 * takes in the file, which stops a false length from claiming memory. */
#define codec_array(codec, array, least_bytes)                                                     \
    do {                                                                                           \
        size_t count_ = codec_length(codec, (array)->count, least_bytes);                          \
        if ((codec)->reading && count_) {                                                          \
            (array)->items = xcalloc(count_, sizeof(__typeof__(*(array)->items)));                 \
            (array)->count = (array)->capacity = count_;                                           \
        }                                                                                          \
    } while (0)

size_t codec_length(struct codec *codec, size_t length, size_t least_bytes);

#endif

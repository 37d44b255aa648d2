#include "profile/codec.h"

#include <string.h>

byte_array codec_grown(byte_array written)
{
    array_reserve(&written, CODEC_LONGEST_NUMBER);
    return written;
}

static size_t bytes_left(const struct codec *codec)
{
    return (size_t)(codec->end - codec->next);
}

size_t codec_length(struct codec *codec, size_t length, size_t least_bytes)
{
    /* An array that has items before it is read means that its section came twice. */
    codec_require(codec, length == 0);
    length = codec_number(codec, length);
    codec_require(codec, length <= bytes_left(codec) / least_bytes);
    return codec->damaged ? 0 : length;
}

void codec_optional_index(struct codec *codec, uint32_t *field, size_t limit)
{
    uint32_t shifted = *field + 1;
    codec_below(codec, &shifted, limit + 1);
    if (codec->reading)
        *field = shifted - 1;
}

void codec_real(struct codec *codec, double *field)
{
    uint64_t bits;
    memcpy(&bits, field, sizeof bits);
    codec_u64(codec, &bits);
    if (codec->reading)
        memcpy(field, &bits, sizeof bits);
}

void codec_optional_text(struct codec *codec, const char **field)
{
    if (!codec->reading) {
        size_t length = *field ? strlen(*field) : 0;
        codec_number(codec, *field ? length + 1 : 0);
        bytes_append(&codec->written, *field, length);
        return;
    }
    uint64_t shifted = codec_read_number(codec);
    codec_require(codec, shifted <= bytes_left(codec) + 1);
    *field = NULL;
    if (shifted && !codec->damaged) {
        *field = arena_text(codec->arena, (const char *)codec->next, shifted - 1);
        codec->next += shifted - 1;
    }
}

void codec_text(struct codec *codec, const char **field)
{
    codec_optional_text(codec, field);
    codec_require(codec, *field != NULL);
}

void codec_texts(struct codec *codec, text_array *texts)
{
    codec_array(codec, texts, 1);
    array_each (text, texts)
        codec_text(codec, text);
}

void codec_figure(struct codec *codec, struct figure *figure)
{
    codec_optional_text(codec, &figure->missing);
    if (figure->missing)
        return;
    codec_below(codec, &figure->source, SOURCE_LIMIT);
    unsigned form = figure->is_count | (figure->coverage > 0 ? 2U : 0U);
    codec_below(codec, &form, 4);
    figure->is_count = form & 1;
    if (form & 2)
        codec_real(codec, &figure->coverage);
    if (figure->is_count)
        codec_u64(codec, &figure->count);
    else
        codec_real(codec, &figure->value);
    if (codec->reading && figure->is_count)
        figure->value = (double)figure->count;
    codec_below(codec, &figure->range, RANGE_LIMIT);
    if (figure->range != RANGE_NONE) {
        codec_real(codec, &figure->low);
        codec_real(codec, &figure->high);
    }
}

void codec_verbatim(struct codec *codec, byte_array *bytes)
{
    if (!codec->reading) {
        codec->verbatim = bytes;
        return;
    }
    codec_require(codec, bytes->count == 0);
    bytes_append(bytes, codec->next, bytes_left(codec));
    codec->next = codec->end;
}

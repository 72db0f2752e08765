/* Looks up an AP's number in the model by its name.
 *
 * Each name has a 64-bit key. A BSSID's key is its 48 bits, in any usual spelling. The key of any
 * other name is a hash that ignores ASCII letter case and surrounding white space. */
#ifndef FLOC_APS_H
#define FLOC_APS_H

#include "floc_image.h"

#define FLOC_NAMED_AP ((uint64_t)1 << 63)

/* strlen, since WebAssembly builds have no C library. */
static inline size_t floc_text_length(const char *text)
{
    const char *end = text;
    while (*end)
        end++;
    return (size_t)(end - text);
}

static inline int floc_is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

/* Accepts twelve hexadecimal digits, or six groups of one or two. Any of ":-. " is a separator. */
static inline int floc_parse_bssid(const char *name, size_t length, uint64_t *key)
{
    uint64_t by_digit = 0, by_group = 0;
    uint32_t digits = 0, groups = 1, group = 0, in_group = 0, regular = 1;
    FLOC_REQUIRE(length <= 23);
    for (size_t i = 0; i < length; i++) {
        uint32_t letter = (uint8_t)name[i];
        if ((letter - '0' < 10) | ((letter | 32) - 'a' < 6)) {
            uint32_t value = (letter & 15) + 9 * (letter >> 6);
            by_digit = by_digit << 4 | value, digits++;
            group = group << 4 | value, in_group++;
        } else {
            FLOC_REQUIRE(letter == ':' || letter == '-' || letter == '.' || letter == ' ');
            regular &= in_group - 1 < 2;
            by_group = by_group << 8 | group, groups++;
            group = in_group = 0;
        }
    }
    regular &= in_group - 1 < 2 && groups == 6;
    *key = regular ? by_group << 8 | group : by_digit;
    return regular || digits == 12;
}

static inline uint64_t floc_ap_key(const char *name, size_t length)
{
    uint64_t key;
    while (length && floc_is_blank(name[length - 1]))
        length--;
    while (length && floc_is_blank(*name))
        name++, length--;
    if (floc_parse_bssid(name, length, &key))
        return key;
    key = UINT64_C(0xCBF29CE484222325); /* FNV-1a */
    for (size_t i = 0; i < length; i++) {
        uint32_t letter = (uint8_t)name[i];
        key = (key ^ (letter - 'A' < 26 ? letter | 32 : letter)) * UINT64_C(0x100000001B3);
    }
    return key | FLOC_NAMED_AP;
}

static inline uint32_t floc_find_key(const floc_model *model, uint64_t key)
{
    const uint64_t *keys = FLOC_AT(uint64_t, model, model->ap_keys);
    uint32_t at = 0, left = model->ap_keys.count;
    if (!left)
        return FLOC_NONE;
    for (; left > 1; left -= left / 2)
        at += keys[at + left / 2] <= key ? left / 2 : 0;
    return keys[at] == key ? FLOC_AT(uint32_t, model, model->ap_numbers)[at] : FLOC_NONE;
}

static inline int floc_check_aps(floc_checker *checker)
{
    const floc_model *model = checker->model;
    FLOC_REQUIRE(floc_check_span(checker, model->ap_keys, 8));
    FLOC_REQUIRE(model->ap_numbers.count == model->ap_keys.count);
    const uint64_t *keys = FLOC_AT(uint64_t, model, model->ap_keys);
    for (uint32_t i = 1; i < model->ap_keys.count; i++)
        FLOC_REQUIRE(keys[i - 1] < keys[i]);
    return floc_check_indices(checker, model->ap_numbers, model->ap_keys.count);
}

#endif

/* Numbers in the settings of the shipped plugins. */
#ifndef LZBOX_PLUGINS_NUMBER_H
#define LZBOX_PLUGINS_NUMBER_H

#include <lzbox/plugin.h>

#define BILLION INT64_C(1000000000)

/* Returns the text after the digits, or NULL if there are none or too many. */
static inline const char *read_whole(const char *text, int64_t *value)
{
    const char *start = text;
    for (*value = 0; *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text != start ? text : NULL;
}

/* Likewise for a number such as 1.5, in billionths. */
static inline const char *read_decimal(const char *text, int64_t *value)
{
    text = read_whole(text, value);
    if (text == NULL || *value >= INT64_MAX / BILLION)
        return NULL;
    *value *= BILLION;
    if (*text == '.')
        for (int64_t unit = BILLION / 10; *++text >= '0' && *text <= '9'; unit /= 10)
            *value += (*text - '0') * unit;
    return text;
}

/* False if the setting is there, and is not all a number. */
static inline bool read_setting(const char *key, const char *(*read)(const char *, int64_t *), int64_t *value)
{
    const char *text = lz_setting(key);
    const char *rest = text != NULL ? read(text, value) : "";
    return rest != NULL && *rest == '\0';
}

#endif

/* Each contender's C functions, called for one row at a time. Widths are in bytes. */
#include <stddef.h>
#include <stdint.h>

#define LOOP(name) \
    void name(void **functions, const char *x, size_t n, size_t width, char *out, size_t out_width)
#define EACH_ROW for (; n > 0; n--, x += width, out += out_width)

LOOP(treecompile)
{
    EACH_ROW ((void (*)(const void *, void *))functions[0])(x, out);
}

LOOP(lleaves)
{
    EACH_ROW ((void (*)(const void *, void *, int, int))functions[0])(x, out, 0, 1);
}

LOOP(tl2cgen)
{
    EACH_ROW ((void (*)(const void *, int, void *))functions[0])(x, 0, out);
}

/* The first function bins the row, and each of the rest adds some trees to its scores. */
LOOP(lignum)
{
    uint16_t bins[width];
    EACH_ROW {
        ((void (*)(const void *, size_t, size_t, uint16_t *))functions[0])(x, 0, 1, bins);
        for (void **block = functions + 1; *block; block++)
            ((void (*)(const uint16_t *, const void *, size_t, void *))*block)(bins, NULL, 1, out);
    }
}

// A plain loop for the vectoriser: a weighted mean of floats, in place.

#include "common.h"

enum { COUNT = 4096, ROUNDS = 100000 };

static void mix(float *into, const float *from, uint32_t count, float weight) {
    for (uint32_t i = 0; i < count; i++) into[i] = into[i] * (1 - weight) + from[i] * weight;
}

int main(void) {
    float *items = malloc(2 * COUNT * sizeof *items);
    for (uint32_t i = 0; i < 2 * COUNT; i++) items[i] = 1 + next() % 1000;
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t count = COUNT - next() % 64;
        mix(items, items + COUNT, count, 0.25f);
        total += (unsigned long long)items[round % COUNT];
    }
    printf("%llu\n", total);
}

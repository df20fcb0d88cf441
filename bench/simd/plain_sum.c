// A plain loop for the vectoriser: a sum of integers.

#include "common.h"

enum { COUNT = 4096, ROUNDS = 100000 };

static uint32_t sum(const uint32_t *items, uint32_t count) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += items[i];
    return total;
}

int main(void) {
    uint32_t *items = malloc(2 * COUNT * sizeof *items);
    for (uint32_t i = 0; i < 2 * COUNT; i++) items[i] = next();
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t count = COUNT - next() % 64;
        total += sum(items + round % COUNT, count);
    }
    printf("%llu\n", total);
}

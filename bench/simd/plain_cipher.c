// A plain loop for the vectoriser: bytes changed by a key of bytes.

#include "common.h"

enum { COUNT = 4096, ROUNDS = 100000 };

static void encipher(uint8_t *text, const uint8_t *key, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) text[i] = (text[i] ^ key[i]) + 7;
}

int main(void) {
    uint8_t *items = malloc(2 * COUNT * sizeof *items);
    for (uint32_t i = 0; i < 2 * COUNT; i++) items[i] = next();
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t count = COUNT - next() % 64;
        encipher(items, items + COUNT, count);
        total += items[round % COUNT];
    }
    printf("%llu\n", total);
}

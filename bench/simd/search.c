// Finds every place of a byte in a buffer, one after the other.

#include "common.h"

enum { SIZE = 65536, ROUNDS = 20000 };

static uint32_t find(const uint8_t *bytes, uint32_t size, uint32_t at, uint8_t wanted) {
#ifdef __wasm_simd128__
    v128_t pattern = wasm_i8x16_splat(wanted);
    for (; at + 16 <= size; at += 16) {
        v128_t found = wasm_i8x16_eq(wasm_v128_load(bytes + at), pattern);
        if (wasm_v128_any_true(found)) return at + __builtin_ctz(wasm_i8x16_bitmask(found));
    }
#endif
    while (at < size && bytes[at] != wanted) at++;
    return at;
}

int main(void) {
    uint8_t *bytes = malloc(SIZE);
    for (uint32_t i = 0; i < SIZE; i++) bytes[i] = next() % 4 == 0 ? next() % 256 : 0;
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint8_t wanted = 1 + round % 255;
        uint32_t at = find(bytes, SIZE, 0, wanted);
        for (; at < SIZE; at = find(bytes, SIZE, at + 1, wanted)) total += at;
    }
    printf("%llu\n", total);
}

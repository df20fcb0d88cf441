// Validates UTF-8 text, with one byte of it changed each time.

#include "common.h"

enum { SIZE = 16384, ROUNDS = 20000 };

#ifdef __wasm_simd128__
// `utf8.rad` explains the tables.
static v128_t faults(v128_t before, v128_t bytes) {
    v128_t firstHigh = wasm_u8x16_const(2, 2, 2, 2, 2, 2, 2, 2, 128, 128, 128, 128, 33, 1, 21, 73);
    v128_t firstLow = wasm_u8x16_const(
        231, 163, 131, 131, 139, 203, 203, 203, 203, 203, 203, 203, 203, 219, 203, 203);
    v128_t secondHigh = wasm_u8x16_const(1, 1, 1, 1, 1, 1, 1, 1, 230, 174, 186, 186, 1, 1, 1, 1);
    v128_t one = wasm_i8x16_shuffle(
        before, bytes, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
    v128_t two = wasm_i8x16_shuffle(
        before, bytes, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29);
    v128_t three = wasm_i8x16_shuffle(
        before, bytes, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28);
    v128_t high = wasm_i8x16_swizzle(firstHigh, wasm_u8x16_shr(one, 4));
    v128_t low = wasm_i8x16_swizzle(firstLow, one & wasm_u8x16_splat(15));
    v128_t second = wasm_i8x16_swizzle(secondHigh, wasm_u8x16_shr(bytes, 4));
    v128_t isThird = wasm_u8x16_sub_sat(two, wasm_u8x16_splat(0xE0 - 0x80));
    v128_t isFourth = wasm_u8x16_sub_sat(three, wasm_u8x16_splat(0xF0 - 0x80));
    return (high & low & second) ^ ((isThird | isFourth) & wasm_u8x16_splat(0x80));
}

static int isValid(const uint8_t *text, uint32_t size) {
    v128_t zero = wasm_u8x16_splat(0), before = zero, found = zero;
    for (uint32_t at = 0; at + 16 <= size; at += 16) {
        v128_t bytes = wasm_v128_load(text + at);
        found |= faults(before, bytes);
        before = bytes;
    }
    return !wasm_v128_any_true(found | faults(before, zero));
}
#else
static int isValid(const uint8_t *text, uint32_t size) {
    const uint8_t *end = text + size;
    while (text < end) {
        uint8_t lead = *text++;
        if (lead < 0x80) continue;
        int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
        if (lead < 0xC2 || lead > 0xF4 || end - text < more) return 0;
        uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        if (*text < least || *text > most) return 0;
        for (text++; --more; text++)
            if ((*text & 0xC0) != 0x80) return 0;
    }
    return 1;
}
#endif

int main(void) {
    uint8_t *text = malloc(SIZE);
    for (uint32_t i = 0; i < SIZE; i++) text[i] = ' ';
    const char *samples[] = {"a", "b", " ", "z", "é", "ж", "€", "😀"};
    for (uint32_t end = 0; end + 4 <= SIZE;)
        for (const char *byte = samples[next() % 8]; *byte; byte++) text[end++] = *byte;
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t at = SIZE - 1 - next() % 256;
        uint8_t kept = text[at];
        text[at] = next();
        total = total * 31 + isValid(text, SIZE - round % 2 * 16);
        text[at] = kept;
    }
    printf("%llu\n", total);
}

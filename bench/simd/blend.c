// Lightens an image by one layer, darkens it by another, and mixes it with what it was.

#include "common.h"

enum { SIZE = 16384, ROUNDS = 40000 };

static void blend(uint8_t *image, uint32_t size, const uint8_t *light, const uint8_t *shade) {
#ifdef __wasm_simd128__
    for (uint32_t at = 0; at + 16 <= size; at += 16) {
        v128_t pixels = wasm_v128_load(image + at);
        v128_t lit = wasm_u8x16_add_sat(pixels, wasm_v128_load(light + at));
        v128_t shaded = wasm_u8x16_sub_sat(lit, wasm_v128_load(shade + at));
        wasm_v128_store(image + at, wasm_u8x16_avgr(pixels, shaded));
    }
#else
    for (uint32_t at = 0; at < size; at++) {
        int lit = image[at] + light[at];
        int shaded = (lit > 255 ? 255 : lit) - shade[at];
        image[at] = (image[at] + (shaded < 0 ? 0 : shaded) + 1) / 2;
    }
#endif
}

int main(void) {
    uint8_t *image = malloc(SIZE), *layers = malloc(SIZE + 4096);
    for (uint32_t i = 0; i < SIZE; i++) image[i] = 128;
    for (uint32_t i = 0; i < SIZE + 4096; i++) layers[i] = next() % 100;
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t light = next() % 4096, shade = next() % 4096;
        blend(image, SIZE - round % 4 * 16, layers + light, layers + shade);
        total = total * 31 + image[round % SIZE];
    }
    printf("%llu\n", total);
}

// Dot products of f32 vectors. The items are small and whole, so any order of sums is exact.

#include "common.h"

enum { COUNT = 4096, ROUNDS = 100000 };

static float dot(const float *a, const float *b, uint32_t count) {
#ifdef __wasm_simd128__
    v128_t sums = wasm_f32x4_splat(0);
    for (uint32_t i = 0; i + 4 <= count; i += 4)
        sums = wasm_f32x4_add(sums, wasm_f32x4_mul(wasm_v128_load(a + i), wasm_v128_load(b + i)));
    float low = wasm_f32x4_extract_lane(sums, 0) + wasm_f32x4_extract_lane(sums, 1);
    return low + wasm_f32x4_extract_lane(sums, 2) + wasm_f32x4_extract_lane(sums, 3);
#else
    float sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
#endif
}

int main(void) {
    float *a = calloc(COUNT, sizeof *a), *b = calloc(COUNT, sizeof *b);
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t i = next() % COUNT;
        a[i] = next() % 16;
        i = next() % COUNT;
        b[i] = next() % 16;
        total += (unsigned long long)dot(a, b, COUNT - round % 8 * 4);
    }
    printf("%llu\n", total);
}

// Products of 4 by 4 matrices of f32, each from a list times each from another.

#include "common.h"

enum { COUNT = 256, ROUNDS = 40000 };

typedef struct { _Alignas(16) float rows[4][4]; } Matrix;

static void multiply(Matrix *product, const Matrix *a, const Matrix *b) {
    for (int i = 0; i < 4; i++) {
#ifdef __wasm_simd128__
        v128_t sum = wasm_f32x4_mul(wasm_f32x4_splat(a->rows[i][0]), wasm_v128_load(b->rows[0]));
        for (int k = 1; k < 4; k++) {
            v128_t cell = wasm_f32x4_splat(a->rows[i][k]);
            sum = wasm_f32x4_add(sum, wasm_f32x4_mul(cell, wasm_v128_load(b->rows[k])));
        }
        wasm_v128_store(product->rows[i], sum);
#else
        const float *row = a->rows[i];
        for (int j = 0; j < 4; j++)
            product->rows[i][j] = row[0] * b->rows[0][j] + row[1] * b->rows[1][j] +
                                  row[2] * b->rows[2][j] + row[3] * b->rows[3][j];
#endif
    }
}

int main(void) {
    Matrix *matrices = calloc(COUNT, sizeof(Matrix)), *products = calloc(COUNT, sizeof(Matrix));
    for (uint32_t i = 0; i < COUNT; i++)
        for (int cell = 0; cell < 16; cell++)
            matrices[i].rows[cell / 4][cell % 4] = next() % 64 / 8.0f;
    unsigned long long total = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        Matrix factor = matrices[next() % COUNT];
        for (uint32_t i = 0; i < COUNT; i++) multiply(&products[i], &matrices[i], &factor);
        total += (unsigned long long)products[next() % COUNT].rows[round % 4][1];
    }
    printf("%llu\n", total);
}

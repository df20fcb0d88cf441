// The twin of life.rad.
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { uint64_t state; } Rng;

static uint32_t next(Rng *r) {
    r->state = r->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(r->state >> 32);
}

enum { STEPS = 300 };

typedef struct { uint8_t *cells; uint32_t width, height; } Grid;

static uint32_t table[256];

static uint8_t at(const Grid *g, uint32_t x, uint32_t y) { return g->cells[y * g->width + x]; }

static void step(const Grid *old, Grid *new) {
    for (uint32_t y = 1; y < old->height - 1; y++)
        for (uint32_t x = 1; x < old->width - 1; x++) {
            uint8_t around = at(old, x - 1, y - 1) + at(old, x, y - 1) + at(old, x + 1, y - 1)
                + at(old, x - 1, y) + at(old, x + 1, y)
                + at(old, x - 1, y + 1) + at(old, x, y + 1) + at(old, x + 1, y + 1);
            new->cells[y * new->width + x] = around == 3 || (around == 2 && at(old, x, y) == 1);
        }
}

static uint32_t crc(uint32_t start, const uint8_t *bytes, uint32_t len) {
    uint32_t state = ~start;
    for (uint32_t i = 0; i < len; i++) state = table[(state ^ bytes[i]) & 0xFF] ^ (state >> 8);
    return ~state;
}

int main(void) {
    for (uint32_t n = 0; n < 256; n++) {
        table[n] = n;
        for (int bit = 0; bit < 8; bit++) table[n] = table[n] & 1 ? 0xEDB88320 ^ (table[n] >> 1) : table[n] >> 1;
    }
    Rng rng = {27};
    uint32_t width = 200 + next(&rng) % 16, height = 200 + next(&rng) % 16;
    Grid old = {calloc(width * height, 1), width, height}, new = {calloc(width * height, 1), width, height};
    for (uint32_t y = 1; y < height - 1; y++)
        for (uint32_t x = 1; x < width - 1; x++) old.cells[y * width + x] = next(&rng) % 3 == 0;
    uint32_t checksum = 0;
    for (uint32_t generation = 0; generation < STEPS; generation++) {
        step(&old, &new);
        Grid done = new;
        new = old;
        old = done;
        checksum = crc(checksum, old.cells, width * height);
    }
    printf("crc %08x\n", checksum);
}

// The twin of report.rad.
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

enum { ROWS = 200000 };
static const char *const NAMES[4] = {"bolt", "washer", "hinge", "threaded rod"};

int main(void) {
    Rng rng = {25};
    char line[128];
    uint64_t checksum = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        const char *name = NAMES[next(&rng) % 4];
        int32_t change = (int32_t)next(&rng) >> row % 24;
        uint32_t code = next(&rng);
        double price = next(&rng) % 1000000 / 64.0;
        int len = snprintf(line, sizeof line, "%6u %-14s%d %08x %.2f\n", row, name, change, code, price);
        for (int i = 0; i < len; i++) checksum = checksum * 31 + (uint8_t)line[i];
    }
    printf("checksum %" PRIu64 "\n", checksum);
}

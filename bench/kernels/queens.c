// The twin of queens.rad.
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 11, LIMIT = 2000000 };

typedef struct { bool columns[SIDE], rising[2 * SIDE], falling[2 * SIDE]; uint64_t tried; } Board;

static void mark(Board *b, uint32_t row, uint32_t column, bool taken) {
    b->columns[column] = taken;
    b->rising[row + column] = taken;
    b->falling[row + SIDE - column] = taken;
}

static uint32_t place(Board *b, uint32_t row) {
    if (row == SIDE) return 1;
    uint32_t found = 0;
    for (uint32_t column = 0; column < SIDE; column++) {
        if (b->columns[column] || b->rising[row + column] || b->falling[row + SIDE - column]) continue;
        b->tried++;
        mark(b, row, column, true);
        found += place(b, row + 1);
        mark(b, row, column, false);
    }
    return found;
}

static uint32_t primes(bool *composite, uint32_t len) {
    memset(composite, 0, len);
    uint32_t count = 0;
    for (uint32_t n = 2; n < len; n++) {
        if (composite[n]) continue;
        count++;
        for (uint32_t multiple = 2 * n; multiple < len; multiple += n) composite[multiple] = true;
    }
    return count;
}

int main(void) {
    Board board = {0};
    bool *composite = calloc(LIMIT, 1);
    uint64_t total = 0;
    for (uint32_t round = 0; round < 8; round++) {
        total += place(&board, 0);
        total += primes(composite, LIMIT - 1000 * round);
    }
    printf("tried %" PRIu64 " total %" PRIu64 "\n", board.tried, total);
}

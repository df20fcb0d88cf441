// The twin of editdist.rad.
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

enum { WORDS = 260, LONGEST = 60 };

typedef struct { uint8_t *letters; uint32_t len; } Word;

static uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }

static uint32_t distance(Word a, Word b, uint32_t *above, uint32_t *row) {
    for (uint32_t j = 0; j <= b.len; j++) above[j] = j;
    for (uint32_t i = 0; i < a.len; i++) {
        row[0] = i + 1;
        for (uint32_t j = 0; j < b.len; j++) {
            uint32_t change = above[j] + (a.letters[i] != b.letters[j]);
            row[j + 1] = min(change, min(above[j + 1], row[j]) + 1);
        }
        uint32_t *old = above;
        above = row;
        row = old;
    }
    return above[b.len];
}

int main(void) {
    Rng rng = {21};
    Word *words = calloc(WORDS, sizeof *words);
    for (uint32_t w = 0; w < WORDS; w++) {
        words[w].len = 4 + next(&rng) % (LONGEST - 4);
        words[w].letters = calloc(words[w].len, 1);
        for (uint32_t i = 0; i < words[w].len; i++) words[w].letters[i] = 'a' + next(&rng) % 6;
    }
    uint32_t *first = calloc(LONGEST + 1, 4), *second = calloc(LONGEST + 1, 4);
    uint64_t checksum = 0;
    for (uint32_t a = 0; a < WORDS; a++)
        for (uint32_t b = 0; b < WORDS; b++)
            checksum = checksum * 31 + distance(words[a], words[b], first, second);
    printf("checksum %" PRIu64 "\n", checksum);
}

// The twin of workloads.rad, for what the C library has.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t state = 1;

static uint32_t next(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

static int compare(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static uint64_t sorting(uint32_t size) {
    uint32_t *items = malloc(size * sizeof *items);
    for (uint32_t i = 0; i < size; i++) items[i] = next();
    qsort(items, size, sizeof *items, compare);
    uint32_t chosen = items[size / 3];
    free(items);
    return chosen;
}

static uint64_t allocating(uint32_t size) {
    static uint8_t *blocks[4096];
    uint8_t **block = &blocks[next() % 4096];
    uint8_t old = *block ? **block : 0;
    free(*block);
    *block = malloc(1 + next() % size);
    **block = old + 1;
    return old;
}

static char text[64];

static uint64_t formatted(int len) { return len + text[len - 1]; }

static uint64_t integers(uint32_t bits) {
    next();
    return formatted(snprintf(text, sizeof text, "%" PRIu64, state >> (64 - bits)));
}

static uint64_t fixed_floats(uint32_t size) {
    return formatted(snprintf(text, sizeof text, "%.3f", next() % size / 7.0));
}

static uint64_t lines(uint32_t size) {
    (void)size;
    char *line = NULL;
    size_t room = 0;
    uint64_t sum = 0;
    for (ssize_t len; (len = getline(&line, &room, stdin)) > 0;) sum += len;
    return sum;
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

int main(int count, char **args) {
    if (count != 4) return 2;
    uint64_t (*workload)(uint32_t) = !strcmp(args[1], "sort")        ? sorting
                                     : !strcmp(args[1], "allocator") ? allocating
                                     : !strcmp(args[1], "integers")  ? integers
                                     : !strcmp(args[1], "fixed")     ? fixed_floats
                                                                     : lines;
    uint32_t size = atoi(args[2]);
    uint64_t start = nanoseconds(), sum = 0;
    for (int round = atoi(args[3]); round > 0; round--) sum += workload(size);
    fprintf(stderr, "%" PRIu64 "\n", nanoseconds() - start);
    printf("%" PRIu64 "\n", sum);
}

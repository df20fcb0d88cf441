// The twin of wordmap.rad.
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

enum { SIZE = 500000, ROUNDS = 30 };

typedef struct { const uint8_t *key; uint32_t len, count; } Entry;
typedef struct { Entry *entries; uint32_t capacity, used; } Table;

static bool is_alpha(uint8_t c) { return (uint8_t)((c | 32) - 'a') < 26; }

static uint32_t hash(const uint8_t *text, uint32_t len) {
    uint32_t state = 2166136261u;
    for (uint32_t i = 0; i < len; i++) state = (state ^ text[i]) * 16777619u;
    return state;
}

static Entry *slot(Entry *entries, uint32_t capacity, const uint8_t *key, uint32_t len) {
    uint32_t mask = capacity - 1, at = hash(key, len) & mask;
    while (entries[at].key) {
        if (entries[at].len == len && memcmp(entries[at].key, key, len) == 0) break;
        at = (at + 1) & mask;
    }
    return &entries[at];
}

static void grow(Table *t) {
    Entry *old = t->entries;
    uint32_t count = t->capacity;
    t->capacity *= 2;
    t->entries = calloc(t->capacity, sizeof(Entry));
    for (uint32_t i = 0; i < count; i++)
        if (old[i].key) *slot(t->entries, t->capacity, old[i].key, old[i].len) = old[i];
    free(old);
}

static void add(Table *t, const uint8_t *key, uint32_t len) {
    if (t->used * 2 >= t->capacity) grow(t);
    Entry *entry = slot(t->entries, t->capacity, key, len);
    if (!entry->key) {
        entry->key = key;
        entry->len = len;
        t->used++;
    }
    entry->count++;
}

int main(void) {
    Rng rng = {22};
    uint8_t *text = calloc(SIZE, 1);
    for (uint32_t i = 0; i < SIZE; i++) {
        uint32_t roll = next(&rng) % 9;
        text[i] = roll < 2 ? ' ' : 'a' + roll;
    }
    uint64_t checksum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        Table table = {calloc(16, sizeof(Entry)), 16, 0};
        for (uint32_t pos = round; pos < SIZE; pos++) {
            uint32_t start = pos;
            while (pos < SIZE && is_alpha(text[pos])) pos++;
            if (pos > start) add(&table, text + start, pos - start);
        }
        for (uint32_t i = 0; i < table.capacity; i++) checksum = checksum * 31 + table.entries[i].count;
        free(table.entries);
    }
    printf("checksum %" PRIu64 "\n", checksum);
}

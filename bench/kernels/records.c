// The twin of records.rad.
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

enum { COUNT = 60000, ROUNDS = 12 };

typedef struct { uint32_t customer; uint16_t day; int64_t amount; double price; } Order;
typedef bool Less(const Order *, const Order *);

static uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }

static bool by_customer(const Order *a, const Order *b) {
    return a->customer != b->customer ? a->customer < b->customer : a->day < b->day;
}

static bool by_price(const Order *a, const Order *b) { return a->price < b->price; }

static void merge(const Order *left, uint32_t lefts, const Order *right, uint32_t rights, Order *out, Less *less) {
    uint32_t i = 0, j = 0;
    for (uint32_t k = 0; k < lefts + rights; k++) {
        if (i == lefts || (j < rights && less(&right[j], &left[i]))) out[k] = right[j++];
        else out[k] = left[i++];
    }
}

static Order *sort(Order *from, Order *into, uint32_t len, Less *less) {
    for (uint32_t width = 1; width < len; width *= 2) {
        for (uint32_t start = 0; start < len;) {
            uint32_t middle = min(start + width, len), end = min(middle + width, len);
            merge(from + start, middle - start, from + middle, end - middle, into + start, less);
            start = end;
        }
        Order *filled = into;
        into = from;
        from = filled;
    }
    return from;
}

int main(void) {
    Rng rng = {24};
    Order *orders = calloc(COUNT, sizeof(Order)), *spare = calloc(COUNT, sizeof(Order));
    uint64_t checksum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            orders[i].customer = next(&rng) % 5000;
            orders[i].day = next(&rng) % 365;
            orders[i].amount = i;
            orders[i].price = next(&rng) / 65536.0;
        }
        Order *sorted = sort(orders, spare, COUNT, round % 2 == 0 ? by_customer : by_price);
        for (uint32_t i = 0; i < COUNT; i++) checksum = checksum * 31 + (uint64_t)sorted[i].amount;
    }
    printf("checksum %" PRIu64 "\n", checksum);
}

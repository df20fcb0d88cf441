// The twin of dijkstra.rad.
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

enum { NODES = 20000, EDGES = 120000, ROUNDS = 40 };

typedef struct { uint32_t node, cost; } Step;
typedef struct { Step *items; uint32_t len, capacity; } Steps;

static void append(Steps *v, Step step) {
    if (v->len == v->capacity) {
        v->capacity = v->capacity ? 2 * v->capacity : 4;
        v->items = realloc(v->items, v->capacity * sizeof(Step));
    }
    v->items[v->len++] = step;
}

static void push(Steps *q, Step step) {
    append(q, step);
    uint32_t at = q->len - 1;
    while (at > 0 && q->items[(at - 1) / 2].cost > step.cost) {
        q->items[at] = q->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    q->items[at] = step;
}

static Step pop(Steps *q) {
    Step last = q->items[--q->len];
    if (q->len == 0) return last;
    Step top = q->items[0];
    uint32_t at = 0;
    for (;;) {
        uint32_t child = 2 * at + 1;
        if (child + 1 < q->len && q->items[child + 1].cost < q->items[child].cost) child++;
        if (child >= q->len || q->items[child].cost >= last.cost) break;
        q->items[at] = q->items[child];
        at = child;
    }
    q->items[at] = last;
    return top;
}

static void search(const Steps *graph, uint32_t start, uint32_t *best, Steps *queue) {
    memset(best, 0xff, NODES * sizeof *best);
    best[start] = 0;
    push(queue, (Step){start, 0});
    while (queue->len > 0) {
        Step here = pop(queue);
        if (here.cost > best[here.node]) continue;
        for (uint32_t i = 0; i < graph[here.node].len; i++) {
            Step edge = graph[here.node].items[i];
            uint32_t cost = here.cost + edge.cost;
            if (cost < best[edge.node]) {
                best[edge.node] = cost;
                push(queue, (Step){edge.node, cost});
            }
        }
    }
}

int main(void) {
    Rng rng = {26};
    Steps *graph = calloc(NODES, sizeof(Steps));
    for (uint32_t i = 0; i < EDGES; i++) {
        uint32_t from = next(&rng) % NODES, node = next(&rng) % NODES;
        append(&graph[from], (Step){node, 1 + next(&rng) % 1000});
    }
    uint32_t *best = calloc(NODES, sizeof *best);
    Steps queue = {0};
    uint64_t checksum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        search(graph, next(&rng) % NODES, best, &queue);
        for (uint32_t i = 0; i < NODES; i++) checksum = checksum * 31 + best[i];
    }
    printf("checksum %" PRIu64 "\n", checksum);
}

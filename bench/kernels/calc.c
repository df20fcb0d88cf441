// The twin of calc.rad.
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

enum { LINES = 3000, ROUNDS = 60 };

typedef enum { NUMBER, MARK, END } Kind;
typedef enum { OK, BAD_CHARACTER, UNEXPECTED } Error;
typedef struct { uint8_t *bytes; uint32_t len; } Text;
typedef struct { Text text; uint32_t pos; Kind kind; union { uint64_t number; uint8_t mark; }; } Parser;
typedef struct { Error error; uint64_t value; } Result;

#define TRY(name, call) Result name = call; if (name.error) return name

static Result advance(Parser *p) {
    while (p->pos < p->text.len && p->text.bytes[p->pos] == ' ') p->pos++;
    if (p->pos == p->text.len) {
        p->kind = END;
        return (Result){OK, 0};
    }
    switch (p->text.bytes[p->pos]) {
    case '0' ... '9': {
        uint64_t value = 0;
        while (p->pos < p->text.len && p->text.bytes[p->pos] >= '0' && p->text.bytes[p->pos] <= '9')
            value = value * 10 + (p->text.bytes[p->pos++] - '0');
        p->kind = NUMBER;
        p->number = value;
        return (Result){OK, 0};
    }
    case '+': case '-': case '*': case '(': case ')':
        p->kind = MARK;
        p->mark = p->text.bytes[p->pos++];
        return (Result){OK, 0};
    default:
        return (Result){BAD_CHARACTER, 0};
    }
}

static Result eat(Parser *p, uint8_t mark) {
    if (p->kind != MARK || p->mark != mark) return (Result){OK, false};
    TRY(moved, advance(p));
    return (Result){OK, true};
}

static Result sum(Parser *p);

static Result atom(Parser *p) {
    if (p->kind == NUMBER) {
        uint64_t value = p->number;
        TRY(moved, advance(p));
        return (Result){OK, value};
    }
    TRY(open, eat(p, '('));
    if (!open.value) return (Result){UNEXPECTED, 0};
    TRY(inner, sum(p));
    TRY(close, eat(p, ')'));
    return close.value ? inner : (Result){UNEXPECTED, 0};
}

static Result product(Parser *p) {
    TRY(total, atom(p));
    for (;;) {
        TRY(times, eat(p, '*'));
        if (!times.value) return total;
        TRY(factor, atom(p));
        total.value *= factor.value;
    }
}

static Result sum(Parser *p) {
    TRY(total, product(p));
    for (;;) {
        TRY(plus, eat(p, '+'));
        if (plus.value) {
            TRY(term, product(p));
            total.value += term.value;
            continue;
        }
        TRY(minus, eat(p, '-'));
        if (!minus.value) return total;
        TRY(term, product(p));
        total.value -= term.value;
    }
}

static Result evaluate(Text text) {
    Parser parser = {.text = text, .kind = END};
    TRY(moved, advance(&parser));
    return sum(&parser);
}

static void generate(Rng *rng, Text *out, uint32_t depth) {
    if (depth == 0 || next(rng) % 8 == 0) {
        for (uint32_t left = 1 + next(rng) % 5; left > 0; left--)
            out->bytes[out->len++] = next(rng) % 4000 == 0 ? '?' : '0' + next(rng) % 10;
        return;
    }
    bool grouped = next(rng) % 3 == 0;
    if (grouped) out->bytes[out->len++] = '(';
    generate(rng, out, depth - 1);
    out->bytes[out->len++] = ' ';
    out->bytes[out->len++] = "+-*"[next(rng) % 3];
    out->bytes[out->len++] = ' ';
    generate(rng, out, depth - 1);
    if (grouped) out->bytes[out->len++] = ')';
}

static Text texts[LINES];

int main(void) {
    Rng rng = {23};
    for (uint32_t i = 0; i < LINES; i++) {
        texts[i].bytes = malloc(320);
        generate(&rng, &texts[i], 5);
    }
    uint64_t checksum = 0;
    uint32_t errors = 0;
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < LINES; i++) {
            Result result = evaluate(texts[i]);
            if (result.error) errors++;
            else checksum = checksum * 31 + result.value;
        }
    printf("errors %" PRIu32 " checksum %" PRIu64 "\n", errors, checksum);
}

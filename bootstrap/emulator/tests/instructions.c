// Prints a digest of each instruction's results on edge operands, and of some system calls.
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint64_t EDGES[] = {
    0, 1, 2, 31, 32, 63, 0x80, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff, 0x123456789abcdef0,
    INT64_MAX, (uint64_t)INT64_MIN, -1, -2, 0xffffffff80000000,
    // Boxed singles, then doubles: ties, limits, infinities, subnormals and both kinds of NaN.
    0xffffffff00000000, 0xffffffff3fc00000, 0xffffffffc0200000, 0xffffffff4f000000,
    0xffffffff7f800000, 0xffffffff7fc00000, 0xffffffff7f800001, 0xffffffff00000001,
    0x3ff8000000000000, 0xc004000000000000, 0x41dfffffffe00000, 0x43e0000000000000,
    0xfff0000000000000, 0x7ff8000000000000, 0x7ff0000000000001,
};
#define COUNT (sizeof EDGES / sizeof *EDGES)

// The operands are in a0 and a1, in fa0 and fa1, and the first also at the address in a2. The
// digest takes in a0, fa0 and that memory.
#define TRY(text)                                                                           \
    do {                                                                                    \
        uint64_t digest = 0;                                                                \
        for (size_t i = 0; i < COUNT * COUNT; i++) {                                        \
            uint64_t cell = EDGES[i / COUNT];                                               \
            register uint64_t a asm("a0") = cell, b asm("a1") = EDGES[i % COUNT];           \
            register uint64_t *address asm("a2") = &cell;                                   \
            asm volatile("fmv.d.x fa0, a0; fmv.d.x fa1, a1;" text "; fmv.x.d a1, fa0"       \
                         : "+r"(a), "+r"(b) : "r"(address) : "fa0", "fa1", "memory");       \
            digest = ((digest * 31 + a) * 31 + b) * 31 + cell;                              \
            digest ^= digest >> 29;                                                         \
        }                                                                                   \
        printf("%s: %lx\n", text, digest);                                                  \
    } while (0)

#define BINARY(op) TRY(#op " a0, a0, a1")
#define UNARY(op) TRY(#op " a0, a0")
#define SHIFT(op) TRY(#op " a0, a0, 1"); TRY(#op " a0, a1, 31")
#define WIDE_SHIFT(op) SHIFT(op); TRY(#op " a0, a0, 45")
#define FLOAT(op, operands) TRY(#op ".s " operands); TRY(#op ".d " operands)
#define ROUND(op, mode) FLOAT(op, "a0, fa0, " #mode)
#define CONVERT(op) ROUND(op, rne); ROUND(op, rtz); ROUND(op, rdn); ROUND(op, rup); ROUND(op, rmm)
#define ATOMIC(op) TRY(#op ".w a0, a1, (a2)"); TRY(#op ".d a0, a1, (a2)")
#define BRANCH(op) TRY(#op " a0, a1, 1f; not a0, a0; 1:")

static void integers(void) {
    BINARY(add); BINARY(sub); BINARY(sll); BINARY(slt); BINARY(sltu); BINARY(xor); BINARY(srl);
    BINARY(sra); BINARY(or); BINARY(and); BINARY(addw); BINARY(subw); BINARY(sllw); BINARY(srlw);
    BINARY(sraw); BINARY(mul); BINARY(mulh); BINARY(mulhsu); BINARY(mulhu); BINARY(div);
    BINARY(divu); BINARY(rem); BINARY(remu); BINARY(mulw); BINARY(divw); BINARY(divuw);
    BINARY(remw); BINARY(remuw); WIDE_SHIFT(slli); WIDE_SHIFT(srli); WIDE_SHIFT(srai);
    SHIFT(slliw); SHIFT(srliw); SHIFT(sraiw); SHIFT(addiw); SHIFT(slti); SHIFT(sltiu);
    BRANCH(beq); BRANCH(bne); BRANCH(blt); BRANCH(bge); BRANCH(bltu); BRANCH(bgeu);
    TRY("lb a0, 3(a2)"); TRY("lhu a0, 1(a2)"); TRY("lh a0, 2(a2)"); TRY("lwu a0, 4(a2)");
    ATOMIC(amoswap); ATOMIC(amoadd); ATOMIC(amoxor); ATOMIC(amoand); ATOMIC(amoor);
    ATOMIC(amomin); ATOMIC(amomax); ATOMIC(amominu); ATOMIC(amomaxu);
    TRY("lr.w a0, (a2); sc.w a0, a1, (a2)");
}

static void bits(void) {
    BINARY(sh1add); BINARY(sh2add); BINARY(sh3add); BINARY(add.uw); BINARY(sh1add.uw);
    BINARY(sh2add.uw); BINARY(sh3add.uw); WIDE_SHIFT(slli.uw); BINARY(andn); BINARY(orn);
    BINARY(xnor); BINARY(min); BINARY(minu); BINARY(max); BINARY(maxu); BINARY(rol); BINARY(ror);
    BINARY(rolw); BINARY(rorw); WIDE_SHIFT(rori); SHIFT(roriw); UNARY(clz); UNARY(ctz);
    UNARY(cpop); UNARY(clzw); UNARY(cpopw); UNARY(sext.b); UNARY(sext.h);
    UNARY(zext.h); UNARY(orc.b); UNARY(rev8); BINARY(bclr); BINARY(bext); BINARY(binv);
    BINARY(bset); WIDE_SHIFT(bclri); WIDE_SHIFT(bexti); WIDE_SHIFT(binvi); WIDE_SHIFT(bseti);
    // qemu 7.2 counts on into the upper half, which the specification says to ignore.
    TRY("sext.w a0, a0; ctzw a0, a0");
}

static void floats(void) {
    FLOAT(fadd, "fa0, fa0, fa1"); FLOAT(fsub, "fa0, fa0, fa1"); FLOAT(fmul, "fa0, fa0, fa1");
    FLOAT(fdiv, "fa0, fa0, fa1"); FLOAT(fmin, "fa0, fa0, fa1"); FLOAT(fmax, "fa0, fa0, fa1");
    FLOAT(fsgnj, "fa0, fa0, fa1"); FLOAT(fsgnjn, "fa0, fa0, fa1"); FLOAT(fsgnjx, "fa0, fa0, fa1");
    FLOAT(fmadd, "fa0, fa0, fa1, fa0"); FLOAT(fmsub, "fa0, fa0, fa1, fa0");
    FLOAT(fnmadd, "fa0, fa0, fa1, fa1"); FLOAT(fnmsub, "fa0, fa0, fa1, fa1");
    FLOAT(feq, "a0, fa0, fa1"); FLOAT(flt, "a0, fa0, fa1"); FLOAT(fle, "a0, fa0, fa1");
    FLOAT(fsqrt, "fa0, fa1"); FLOAT(fclass, "a0, fa1");
    CONVERT(fcvt.w); CONVERT(fcvt.wu); CONVERT(fcvt.l); CONVERT(fcvt.lu);
    TRY("fcvt.s.w fa0, a1"); TRY("fcvt.s.wu fa0, a1"); TRY("fcvt.s.l fa0, a1");
    TRY("fcvt.s.lu fa0, a1"); TRY("fcvt.d.w fa0, a1"); TRY("fcvt.d.wu fa0, a1");
    TRY("fcvt.d.l fa0, a1"); TRY("fcvt.d.lu fa0, a1"); TRY("fcvt.s.d fa0, fa1");
    TRY("fcvt.d.s fa0, fa1"); TRY("fmv.x.w a0, fa1"); TRY("fmv.w.x fa0, a1");
    TRY("flw fa0, 4(a2)"); TRY("fsw fa1, 0(a2)");
}

static void files_and_memory(const char *path) {
    char text[8] = "";
    struct stat status;
    FILE *file = fopen(path, "w+");
    fputs("abcdef", file);
    fseek(file, 2, SEEK_SET);
    size_t count = fread(text, 1, 7, file);
    fclose(file);
    stat(path, &status);
    printf("%zu %s %ld %d\n", count, text, status.st_size, unlink(path));

    char *first = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    strcpy(first, "kept");
    char *moved = mremap(first, 8192, 1 << 24, MREMAP_MAYMOVE);
    printf("%s %d\n", moved, moved[(1 << 24) - 1]);
    fflush(stdout);
}

static void overflowed(int signal) { _exit(signal); }

static int recurse(volatile int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }

int main(int count, char **args) {
    integers();
    bits();
    floats();
    files_and_memory(args[count - 1]);
    sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = overflowed, .sa_flags = SA_ONSTACK}, 0);
    return recurse(0);
}

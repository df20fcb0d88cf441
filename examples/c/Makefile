# Links a library of ours into a C program, and runs it.
RADC ?= radc
CC = riscv64-linux-gnu-gcc

run: main
	@qemu-riscv64 -L /usr/riscv64-linux-gnu ./main

main: main.c geometry.h geometry.o
	$(CC) -Wall -Werror $(LDFLAGS) main.c geometry.o -o $@

geometry.o: geometry.rad
	$(RADC) build $< --emit obj -o $@ --depfile geometry.d

geometry.h: geometry.rad
	$(RADC) build $< --emit header -o $@

-include geometry.d

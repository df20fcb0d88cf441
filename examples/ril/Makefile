# Takes RIL from another front end, through its binary form, to an object that C calls.
RADC ?= radc

run: main
	@qemu-riscv64 ./main

main: main.c sums.o
	riscv64-linux-gnu-gcc -static $^ -o $@

sums.rilb: sums.ril
	$(RADC) build $< --emit rilb -o $@

sums.o: sums.rilb
	$(RADC) build $< --emit obj -o $@

# Builds a program for a machine with no system, and boots it.
RADC ?= radc

run: kernel.bin
	@qemu-system-riscv64 -machine virt -bios none -nographic -monitor none -kernel $<

kernel.bin: main.rad
	$(RADC) build $< --target riscv64-unknown-none-elf --base 0x80000000 --emit bin -o $@ $(RADCFLAGS)

# Builds a program of two packages, and again only when a file that it read has changed.
RADC ?= radc

run: area.wasm
	@$(RADC) run $<

area.wasm: area.rad
	$(RADC) build $< --pkg shapes=shapes.lib -o $@ --depfile area.d

-include area.d

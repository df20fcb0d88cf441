# Builds a wasm library with its ES module, and uses it from Node.
RADC ?= radc

run: words.mjs
	@node main.mjs

words.mjs: words.rad
	$(RADC) build $< --emit js -o $@ $(RADCFLAGS)

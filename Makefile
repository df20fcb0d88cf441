RADC := target/release/radc

.PHONY: all build test bootstrap seed bench planted wasm-spec dist playground test-playground

## Build radc, run an example on both targets, and verify the bootstrap.
all: build
	$(RADC) run examples/shapes.rad --target riscv64
	$(RADC) run examples/shapes.rad --target wasm32
	$(RADC) bootstrap

build:
	cargo build --release --locked

test: build
	cargo test --release --locked --workspace -- --quiet
	$(RADC) test std.lib --target riscv64
	$(RADC) test std.lib --target wasm32
	$(RADC) test std.lib --target riscv64 --self-hosted
	$(RADC) test std.lib --target wasm32 --self-hosted

bootstrap: build
	$(RADC) bootstrap

## Replace the seed with a verified fixed point. Commit the result by itself.
seed: build
	$(RADC) bootstrap --update-seed

## Take the figures of docs/performance.md beside whichever peers are installed.
bench: build
	python3 bench/measure.py

## Show that the random programs catch faults that are planted in a copy of the compiler.
planted:
	python3 test/harness/planted.py

## Run the WebAssembly specification's test suite, from the folder DIR, through the RV64 translation.
wasm-spec:
	cargo test --release --locked --test wasm_spec -- $(DIR)

playground/node_modules: playground/package-lock.json
	cd playground && npm ci --no-audit --no-fund

## Build the playground into build/playground, and serve it on loopback.
playground: build playground/node_modules
	cd playground && npm run serve

test-playground: build playground/node_modules
	cd playground && npm test

## Pack radc with its manual, examples and editors' files into build/radc.tar.gz.
dist: build
	mkdir -p build
	tar --create --gzip --file build/radc.tar.gz --transform 's,^target/release/,,;s,^,radc/,' \
		$(RADC) README.md CHANGELOG.md STYLE docs $$(git ls-files editors examples)

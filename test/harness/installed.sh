#!/bin/sh
# Tries an installed radc, given by its path, in an empty folder with an empty cache and no other programs.
set -eu
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cp "$1" "$home/radc"
cd "$home"
radc() { env -i HOME="$home" "$home/radc" "$@"; }

radc new hello
printf '\n@test fn adds() { assert 1 + 1 == 2; }\n' >>hello/main.rad
for target in riscv64 wasm32; do
    for compiler in "" --self-hosted; do
        radc build hello/main.rad --target $target $compiler -o program
        radc run program | grep -x 'Hello, world!'
        radc test hello/main.rad --target $target $compiler | grep '^[1-9].* passed, 0 failed$'
    done
done
radc test std vec
radc doc std -o manual
radc bootstrap

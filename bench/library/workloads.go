// The twin of workloads.rad, for what Go's library has.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
)

var state uint64 = 1

func next() uint32 {
	state = state*6364136223846793005 + 1442695040888963407
	return uint32(state >> 32)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mapping(size uint32) (sum uint64) {
	counts := map[uint32]uint32{}
	for range size {
		counts[next()%size]++
	}
	for range size {
		sum += uint64(counts[next()%size])
	}
	for range size / 2 {
		delete(counts, next()%size)
	}
	return sum + uint64(len(counts))
}

func sorting(size uint32) uint64 {
	items := make([]uint32, size)
	for i := range items {
		items[i] = next()
	}
	slices.Sort(items)
	return uint64(items[size/3])
}

var buffer = make([]byte, 0, 64)

func formatted(text []byte) uint64 {
	return uint64(len(text)) + uint64(text[len(text)-1])
}

func integers(bits uint32) uint64 {
	next()
	return formatted(strconv.AppendUint(buffer, state>>(64-bits), 10))
}

func fixedFloats(size uint32) uint64 {
	return formatted(strconv.AppendFloat(buffer, float64(next()%size)/7, 'f', 3, 64))
}

func shortestFloats(divisor uint32) uint64 {
	return formatted(strconv.AppendFloat(buffer, float64(next()%100000)/float64(divisor), 'f', -1, 64))
}

func lines(uint32) (sum uint64) {
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		sum += uint64(len(input.Bytes())) + 1
	}
	return sum
}

var document []byte

func documents(uint32) uint64 {
	if document == nil {
		document = must(io.ReadAll(os.Stdin))
	}
	var value any
	must(0, json.Unmarshal(document, &value))
	return formatted(must(json.Marshal(value)))
}

func main() {
	workload := map[string]func(uint32) uint64{
		"map": mapping, "sort": sorting, "integers": integers, "fixed": fixedFloats,
		"shortest": shortestFloats, "lines": lines, "json": documents,
	}[os.Args[1]]
	size := uint32(must(strconv.Atoi(os.Args[2])))
	start, sum := time.Now(), uint64(0)
	for range must(strconv.Atoi(os.Args[3])) {
		sum += workload(size)
	}
	fmt.Fprintln(os.Stderr, time.Since(start).Nanoseconds())
	fmt.Println(sum)
}

// Serves its own clients on loopback while SIGPROF, preemption and the collector interrupt it.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"runtime"
	"runtime/pprof"
)

const clients, requests = 4, 25

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

//go:noinline
func scramble(value uint32) uint32 {
	for i := 0; i < 2_000_000; i++ {
		value = value*1664525 + 1013904223
	}
	return value
}

func serve(listener net.Listener) {
	for {
		go func(link net.Conn) {
			defer link.Close()
			var value uint32
			must(fmt.Fscanln(link, &value))
			must(fmt.Fprintln(link, scramble(value)))
		}(must(listener.Accept()))
	}
}

func ask(address string, sums chan<- uint32) {
	var sum, answer uint32
	for request := 0; request < requests; request++ {
		link := must(net.Dial("tcp", address))
		must(fmt.Fprintln(link, request))
		must(fmt.Fscanln(link, &answer))
		link.Close()
		sum += answer
		runtime.GC()
	}
	sums <- sum
}

func main() {
	var profile bytes.Buffer
	must(0, pprof.StartCPUProfile(&profile))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go serve(listener)
	sums := make(chan uint32)
	for client := 0; client < clients; client++ {
		go ask(listener.Addr().String(), sums)
	}
	for client := 0; client < clients; client++ {
		fmt.Println(<-sums)
	}
	pprof.StopCPUProfile()
	samples := must(io.ReadAll(must(gzip.NewReader(&profile))))
	fmt.Println("sampled:", bytes.Contains(samples, []byte("main.scramble")))
}

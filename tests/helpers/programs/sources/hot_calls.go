// Usage: hot_calls COUNT. Calls close COUNT times.
package main

import (
	"os"
	"strconv"
	"syscall"
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	for ; count > 0; count-- {
		if syscall.Close(-1) != syscall.EBADF {
			os.Exit(1)
		}
	}
}

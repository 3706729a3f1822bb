// Prints the time in seconds.
package main

import (
	"fmt"
	"time"
)

func main() {
	fmt.Println(time.Now().Unix())
}

// For each line of input, which is a host name, prints the greeting at its port 8080, or "failed".
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if connection, err := net.Dial("tcp", lines.Text()+":8080"); err != nil {
			fmt.Println("failed")
		} else {
			greeting, _ := io.ReadAll(connection)
			os.Stdout.Write(greeting)
		}
	}
}

// Starts commands from several goroutines, while others keep the scheduler preempting.
package main

import (
	"fmt"
	"os/exec"
	"runtime"
)

//go:noinline
func leaf(value int) int { return value + 1 }

func main() {
	results := make([]chan string, 4)
	for i := range results {
		results[i] = make(chan string)
		go func(i int) {
			value := 0
			for n := 0; n < 5000000; n++ {
				value = leaf(value)
			}
			runtime.GC()
			output, err := exec.Command("echo", fmt.Sprint(i)).Output()
			results[i] <- fmt.Sprintf("%d %q %v", value, output, err)
		}(i)
	}
	for _, result := range results {
		fmt.Println(<-result)
	}
	fmt.Println(exec.Command("/absent").Run())
}

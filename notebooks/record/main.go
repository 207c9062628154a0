// Command record writes what the repository keeps from a GPU. Run it in the
// root, through notebooks/record.sh.
//
//	record data [STUDY...]   runs the studies into plots/data
//	record figures           draws plots/figures from plots/data
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := errors.New("usage: record data [STUDY...] | record figures")
	if len(os.Args) > 1 && os.Args[1] == "data" {
		err = recordData(ctx, os.Args[2:])
	} else if len(os.Args) == 2 && os.Args[1] == "figures" {
		err = drawFigures()
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

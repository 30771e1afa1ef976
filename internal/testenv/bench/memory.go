package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const maxMegabytes = 600

// memory has runs of its own, because watching them costs time.
func (l *lab) memory(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		fmt.Println("\nPeak memory is measured on Linux only")
		return nil
	}
	s, err := l.shelf(ctx, largeIndexSize)
	if err != nil {
		return err
	}
	defer s.Close()
	ours, err := l.peakMegabytes(ctx, ourTemplater, s, byIndex)
	if err != nil {
		return err
	}
	workaround, err := l.peakMegabytes(ctx, peerTemplater, s, byURL)
	if err != nil {
		return err
	}
	fmt.Printf("\nPeak memory of the provider and its workers, highest of %d: %s\n", l.rounds, s)
	fmt.Printf("  %-34s %5d MB\n  %-34s %5d MB\n", ourTemplater.name, ours, peerTemplater.name+" by archive URLs", workaround)
	fmt.Printf("  => target under %d MB: %s\n", maxMegabytes, verdict(ours < maxMegabytes))
	return nil
}

func (l *lab) peakMegabytes(ctx context.Context, t templater, s shelf, locate locator) (int64, error) {
	p, err := l.chartPlan(ctx, t, s, locate)
	if err != nil {
		return 0, err
	}
	var peak int64
	for range l.rounds {
		done := make(chan error)
		go func() {
			_, err := p.run(ctx)
			done <- err
		}()
		for running := true; running; {
			select {
			case err = <-done:
				running = false
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, providerBytes("self"))
			}
		}
		if err != nil {
			return 0, err
		}
	}
	if peak == 0 {
		return 0, errors.New("/proc showed no provider process")
	}
	return peak / 1e6, nil
}

// providerBytes adds up the highest resident size so far of each provider
// process at or below pid. That errs on the high side: the peaks need not
// coincide, and pages of the binary count once for each process.
func providerBytes(pid string) int64 {
	var total int64
	// A process can end at any point here, and then counts for nothing.
	if program, _ := os.Readlink("/proc/" + pid + "/exe"); strings.HasPrefix(filepath.Base(program), "terraform-provider-") {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, kibibytes, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(kibibytes, &total)
		total <<= 10
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += providerBytes(child)
		}
	}
	return total
}

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// sample is the cost of one run. cpu includes the children that the command waited for.
type sample struct{ wall, cpu time.Duration }

// timed runs cmd and returns its standard output.
func timed(cmd *exec.Cmd) (sample, string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil {
		const tail = 2000
		return sample{}, "", fmt.Errorf("%s: %w\n%s\n%s", cmd, err, stdout.Bytes()[max(0, stdout.Len()-tail):], &stderr)
	}
	return sample{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, stdout.String(), nil
}

// contender is one way to do a row's work.
type contender struct {
	name   string
	rounds int
	// run prepares, times and checks one run.
	run func() (sample, error)
	// note is shown beside the times.
	note    string
	samples []sample
	// syncs is the most of one run, where they are counted.
	syncs int64
}

// race runs the contenders in turns. Each round has another one first, so that
// neither a drift in the machine nor a place in the order favours any.
func race(contenders ...*contender) error {
	rounds := 0
	for _, c := range contenders {
		rounds = max(rounds, c.rounds)
	}
	for round := range rounds {
		for i := range contenders {
			c := contenders[(round+i)%len(contenders)]
			if round >= c.rounds {
				continue
			}
			s, err := c.run()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.samples = append(c.samples, s)
		}
	}
	return nil
}

// seconds returns the contender's times, sorted.
func (c *contender) seconds() (wall, cpu []float64) {
	for _, s := range c.samples {
		wall, cpu = append(wall, s.wall.Seconds()), append(cpu, s.cpu.Seconds())
	}
	slices.Sort(wall)
	slices.Sort(cpu)
	return wall, cpu
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratio is how many times as long a takes as b.
func ratio(a, b *contender) float64 {
	wallA, _ := a.seconds()
	wallB, _ := b.seconds()
	return median(wallA) / median(wallB)
}

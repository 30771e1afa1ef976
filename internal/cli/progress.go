package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// eraseLine returns to the start of the line, and clears it.
const eraseLine = "\r\x1b[K"

// progress keeps one line on a terminal that says what is being done. Elsewhere it writes only what is logged.
type progress struct {
	mu     sync.Mutex
	stderr io.Writer
	// terminal is nil if standard error is none, and after the end.
	terminal *os.File
	shown    bool
}

func newProgress(stderr io.Writer) *progress {
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &progress{stderr: stderr, terminal: file}
	}
	return &progress{stderr: stderr}
}

// begin replaces the line.
func (p *progress) begin(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil {
		return
	}
	line := []rune(step + " ...")
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprint(p.terminal, eraseLine, string(line))
	p.shown = true
}

// log prints a line that stays.
func (p *progress) log(_ context.Context, line string) {
	p.end()
	fmt.Fprintln(p.stderr, line)
}

// end erases the line for good, before the result is printed.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal != nil && p.shown {
		fmt.Fprint(p.terminal, eraseLine)
	}
	p.terminal = nil
}

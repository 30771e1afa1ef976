package chart

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	workerVariable = "HELMBRIDGE_RENDER_WORKER"
	// outOfMemory is also what the Go runtime says when the system refuses it memory.
	outOfMemory = "out of memory"
	maxStack    = 256 << 20
	// ballast makes the collector run about once per this much garbage, where a
	// heap of a few megabytes would have it run all the time. It is never
	// touched, so it takes no real memory. A soft memory limit would do the same
	// for small charts, but thrash on one that needs more.
	ballast = 16 << 20
	// bloat is the size past which a worker is replaced rather than reused.
	bloat = 192 << 20
)

// ServeWorker serves renders and exits if this process was started as a worker,
// and otherwise returns at once. It must be the first call in main and TestMain.
func ServeWorker() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	weight := make([]byte, ballast)
	debug.SetGCPercent(100)
	debug.SetMaxStack(maxStack)

	parent := &parent{conn: newConn(os.Stdin, os.Stdout), inbox: make(chan toWorker)}
	os.Stdout = os.Stderr // A stray print must not corrupt the exchange.
	go parent.listen()
	for {
		j := (<-parent.inbox).Job
		stop := watchMemory(j.Limits.Memory)
		out := runJob(j, parent.ask)
		stop()
		out.Bloated = memoryInUse() > bloat
		parent.tell(toParent{Outcome: out})
		runtime.KeepAlive(weight)
	}
}

// parent is the worker's handle on the process that started it.
type parent struct {
	conn  *conn
	inbox chan toWorker
}

// listen reads even during a render, because the end of standard input is the
// one sign of the parent's death that every system gives.
func (p *parent) listen() {
	for {
		message, err := p.conn.receiveFromParent()
		if err != nil {
			os.Exit(1)
		}
		p.inbox <- message
	}
}

func (p *parent) tell(message toParent) {
	if p.conn.sendToParent(message) != nil {
		os.Exit(1)
	}
}

// asker puts a question to the parent. It returns JSON, or nil for "not found".
type asker func(toParent) ([]byte, error)

func (p *parent) ask(question toParent) ([]byte, error) {
	p.tell(question)
	reply := (<-p.inbox).Answer
	if reply.Err != "" {
		return nil, errors.New(reply.Err)
	}
	return reply.JSON, nil
}

// watchMemory ends the process if it outgrows limit before stop is called.
func watchMemory(limit int64) (stop func()) {
	if memoryInUse() > limit/2 {
		debug.FreeOSMemory() // What earlier jobs left behind is not this one's doing.
	}
	// Garbage is collected before it counts against the limit.
	debug.SetMemoryLimit(ballast + limit - limit/4)
	done := make(chan struct{})
	go func() {
		tick := time.NewTicker(10 * time.Millisecond)
		defer tick.Stop()
		for memoryInUse() <= limit {
			select {
			case <-done:
				return
			case <-tick.C:
			}
		}
		fmt.Fprintln(os.Stderr, outOfMemory)
		os.Exit(1)
	}()
	return func() { close(done) }
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) - ballast
}

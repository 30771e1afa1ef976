package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	endless = "{{ range 1000000000 }}{{ range 1000000000 }}{{ end }}{{ end }}"
	// signal tells the test, by a lookup, that the render is under way.
	signal = `{{ $_ := lookup "v1" "Secret" "a" "b" }}`
)

func ownRenderer(t *testing.T) *Renderer {
	r := NewRenderer()
	t.Cleanup(r.Close)
	return r
}

func workersOf(r *Renderer) []*process {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return slices.Collect(maps.Keys(r.pool.alive))
}

func mustRender(t *testing.T, r *Renderer) {
	t.Helper()
	if _, err := r.Render(t.Context(), Request{Chart: oneTemplate("kind: A"), Name: "rel"}); err != nil {
		t.Fatal(err)
	}
}

// startRender returns once template is running, with a channel for its error.
func startRender(ctx context.Context, r *Renderer, template string, hold <-chan struct{}) <-chan error {
	started, done := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := r.Render(ctx, Request{
			Chart: oneTemplate(signal + template), Name: "rel",
			Lookup: func(context.Context, string, string, string, string) (map[string]any, error) {
				close(started)
				if hold != nil {
					<-hold
				}
				return nil, nil
			},
		})
		done <- err
	}()
	<-started
	return done
}

func TestLimits(t *testing.T) {
	for want, req := range map[string]Request{
		"time limit of 300ms":        {Chart: oneTemplate(endless), Limits: Limits{Timeout: 300 * time.Millisecond}},
		"memory limit of 64 MiB":     {Chart: oneTemplate("{{ tpl .Values.a . }}"), Values: values.Tree{"a": canary + "{{ tpl .Values.a . }}"}, Limits: Limits{Memory: 64 << 20}},
		"memory limit of 96 MiB":     {Chart: oneTemplate(`{{ len (repeat 1000000000 "x") }}`), Limits: Limits{Memory: 96 << 20}},
		"stack limit of 256 MiB":     {Chart: oneTemplate(`{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ $d }}`)},
		"output limit of 1 MB":       {Chart: oneTemplate(`# {{ repeat 1000000 "x" }}`), Limits: Limits{Output: 1e6}},
		"output limit of 1000 bytes": {Chart: newChart(files{"crds/a.yaml": strings.Repeat("#", 1000)}), IncludeCRDs: true, Limits: Limits{Output: 1000}},
	} {
		t.Run(want, func(t *testing.T) {
			message := failure(t, req)
			wantIn(t, message, "chart demo: ", want)
			wantNoCanary(t, message)
			mustRender(t, shared)
		})
	}
}

func TestGarbageDoesNotCountAsMemory(t *testing.T) {
	c := newChart(files{"templates/NOTES.txt": `{{ range 2000 }}{{ $_ := repeat 100000 "x" }}{{ end }}done`})
	wantList(t, []string{render(t, Request{Chart: c, Limits: Limits{Memory: 128 << 20}}).Notes}, "done")
}

func TestSlowLookupMeetsTheTimeLimit(t *testing.T) {
	wantIn(t, failure(t, Request{
		Chart: oneTemplate(signal), Limits: Limits{Timeout: 300 * time.Millisecond},
		Lookup: func(ctx context.Context, _, _, _, _ string) (map[string]any, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		},
	}), "time limit")
}

func TestEndlessIncludeGivesAShortError(t *testing.T) {
	message := failure(t, Request{Chart: oneTemplate(`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`)})
	wantIn(t, message, "nested reference name: a")
	if len(message) > maxMessage+100 {
		t.Errorf("the message has %d bytes", len(message))
	}
}

func TestWorkersAreReusedAndReplaced(t *testing.T) {
	r := ownRenderer(t)
	r.Warm()
	r.Warm()
	first := workersOf(r)
	mustRender(t, r)
	mustRender(t, r)
	if now := workersOf(r); len(first) != 1 || !slices.Equal(first, now) {
		t.Fatalf("had the workers %v, then %v", first, now)
	}
	first[0].kill()
	<-first[0].exited
	mustRender(t, r)
}

func TestConcurrentRendersKeepTheirValues(t *testing.T) {
	c := newChart(files{"templates/NOTES.txt": "{{ .Values.id }}"})
	var requests []Request
	for i := range 40 {
		requests = append(requests, Request{Chart: c, Name: "rel", Values: values.Tree{"id": fmt.Sprint(i)}})
	}
	for i, result := range renderAll(t, requests) {
		wantList(t, []string{result.Notes}, fmt.Sprint(i))
	}
}

func TestSlowRendersHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	r := ownRenderer(t)
	hold := make(chan struct{})
	var slow []<-chan error
	for range cap(r.pool.turns) {
		slow = append(slow, startRender(t.Context(), r, "", hold))
	}
	mustRender(t, r)
	close(hold)
	for _, done := range slow {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	if n := len(workersOf(r)); n > cap(r.pool.turns) {
		t.Errorf("%d workers are left", n)
	}
}

func TestInterruptedRendersLeaveNoWorker(t *testing.T) {
	for want, interrupt := range map[string]func(*Renderer, context.CancelFunc){
		"context canceled":               func(_ *Renderer, cancel context.CancelFunc) { cancel() },
		"the renderer is closed":         func(r *Renderer, _ context.CancelFunc) { r.Close() },
		"worker process ended in mid-re": func(r *Renderer, _ context.CancelFunc) { workersOf(r)[0].kill() },
	} {
		t.Run(want, func(t *testing.T) {
			r := ownRenderer(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := startRender(ctx, r, endless, nil)
			worker := workersOf(r)[0]
			interrupt(r, cancel)
			wantIn(t, fmt.Sprint(<-done), "chart demo: ", want)
			if worker.running() {
				t.Error("the worker still runs")
			}
		})
	}
}

// The system closes a dead parent's pipes, which is what this test does by hand.
func TestWorkerEndsWithItsParent(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = workerEnvironment()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	pipes := newConn(stdout, stdin)
	j := &job{files: oneTemplate(signal + endless).Files, Name: "rel", KubeVersion: DefaultKubeVersion, Lookup: true, Limits: Limits{}.withDefaults()}
	sendErr := pipes.sendToWorker(toWorker{Job: j})
	question, err := pipes.receiveFromWorker()
	err = errors.Join(sendErr, err, pipes.sendToWorker(toWorker{}), stdin.Close())
	if err != nil || question.Lookup == nil {
		t.Errorf("the render did not start: %v", err)
	}
	if err := cmd.Wait(); ctx.Err() != nil {
		t.Errorf("the worker had to be killed: %v", err)
	}
}

func TestWorkerInheritsOnlyTheTimeZone(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", canary)
	t.Setenv("TZ", "UTC")
	r := ownRenderer(t)
	r.Warm()
	cmd := workersOf(r)[0].cmd
	given := strings.Join(slices.Concat(cmd.Environ(), cmd.Args), "\n")
	wantNoCanary(t, given)
	wantIn(t, given, "TZ=UTC")
}

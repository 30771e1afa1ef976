package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// monitor holds what keeps the server from its work at present. It logs when a problem begins or ends, and feeds the metrics.
type monitor struct {
	log     *slog.Logger
	metrics *metrics

	mu sync.Mutex
	// problems is by what the server was doing.
	problems map[string]error
}

func newMonitor(log *slog.Logger, m *metrics) *monitor {
	return &monitor{log: log, metrics: m, problems: map[string]error{}}
}

func (m *monitor) Watching(t kube.Target, err error) {
	m.report(fmt.Sprintf("watching %s in %s", t.Resource.Resource, cmp.Or(t.Namespace, "all namespaces")), err)
	up := 0.0
	if err == nil {
		up = 1
	}
	m.metrics.watchUp.WithLabelValues(t.Resource.Resource, t.Namespace).Set(up)
}

func (m *monitor) Recording(waiting int, err error) {
	m.metrics.waiting.Set(float64(waiting))
	m.wrote("record", err)
}

func (m *monitor) Refreshed(result string) { m.metrics.refreshes.WithLabelValues(result).Inc() }

// wrote notes the outcome of a write of one of the server's own objects, and reports whether it succeeded.
func (m *monitor) wrote(object string, err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	m.report("keeping its "+object, err)
	if err != nil {
		m.metrics.writeErrors.WithLabelValues(object).Inc()
	}
	return err == nil
}

// endTerm drops the metrics that only the elected replica keeps current.
func (m *monitor) endTerm() {
	m.metrics.waiting.Set(0)
	for _, resource := range []string{"secrets", "applications"} {
		m.metrics.watchUp.DeletePartialMatch(prometheus.Labels{"resource": resource})
	}
}

func (m *monitor) report(doing string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.problems[doing] != nil
	switch {
	case err != nil && !known:
		m.log.Error("failed, and will keep trying", "doing", doing, "error", err)
		m.problems[doing] = err
	case err == nil && known:
		m.log.Info("works again", "doing", doing)
		delete(m.problems, doing)
	}
}

// firstProblem describes one of the problems, or is empty.
func (m *monitor) firstProblem() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.problems) == 0 {
		return ""
	}
	doing := slices.Min(slices.Collect(maps.Keys(m.problems)))
	return fmt.Sprintf("%s: %v", doing, m.problems[doing])
}

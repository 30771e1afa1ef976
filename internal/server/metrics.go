package server

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics are served without a login, so no label names an object, a project or an Application.
type metrics struct {
	registry    *prometheus.Registry
	gitRequests *prometheus.CounterVec
	refreshes   *prometheus.CounterVec
	watchUp     *prometheus.GaugeVec
	waiting     prometheus.Gauge
	writeErrors *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry:    registry,
		gitRequests: counter("helmbridge_git_requests_total", "Git requests, by HTTP status. Git tries once without the login, so some 401 are normal.", "code"),
		refreshes:   counter("helmbridge_refreshes_total", "Refreshes of an Application, by result: refreshed, did_not_render or failed.", "result"),
		writeErrors: counter("helmbridge_write_errors_total", "Failed writes of the server's Lease, its record and the history.", "object"),
		waiting:     factory.NewGauge(prometheus.GaugeOpts{Name: "helmbridge_applications_waiting", Help: "Applications that have yet to render a change."}),
		watchUp: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "helmbridge_watch_up",
			Help: "1 while changes of this resource arrive; 0 while the server works from what it last knew.",
		}, []string{"resource", "namespace"}),
	}
}

// gauge adds a metric whose value is read at each scrape.
func (m *metrics) gauge(name, help string, value func() int) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
}

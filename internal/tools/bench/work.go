package main

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"regexp"
	"strconv"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// work counts what a delivery costs. Unlike its time, that hardly differs between runs.
type work struct{ renders, requests, terraform int64 }

// requestCount matches the API server's counters for what a delivery reads and writes. Lists are left out, since the benchmark's own would outweigh them.
var requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:applications|applicationsets|configmaps)".*verb="(\w+)".* (\S+)$`)

func (a *argoLab) workSoFar(ctx context.Context) (work, error) {
	log, logErr := os.ReadFile(a.LogFile(testenv.ArgoCDRepoServer))
	metrics, metricsErr := a.Client.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	w := work{renders: int64(bytes.Count(log, []byte("manifest cache miss"))), terraform: a.requests.Load()}
	for _, counter := range requestCount.FindAllSubmatch(metrics, -1) {
		if count, _ := strconv.ParseFloat(string(counter[2]), 64); string(counter[1]) != "LIST" {
			w.requests += int64(count)
		}
	}
	return w, cmp.Or(logErr, metricsErr)
}

// Command bench times whole runs of Terraform with helmbridge and with its
// peers, in turns, and prints medians and ratios beside the targets. Each run's
// result is checked off the clock. Wrong results fail it; missed targets do not.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	rounds, slowRounds, keys  int
	baselineBinaries          []string
	applications, fleetRounds int
	keep, skipKeygen          bool
}

type row struct {
	name string
	run  func(*lab, context.Context) error
}

var rows = []row{
	{"large-index", (*lab).largeIndex},
	{"small-index", (*lab).smallIndex},
	{"helm4-charts", (*lab).helm4Charts},
	{"memory", (*lab).memory},
	{"configmaps", (*lab).configMaps},
	{"generate", (*lab).generate},
	{"more-charts", (*lab).moreCharts},
	{"more-keys", (*lab).moreKeys},
	{"preview", (*lab).preview},
	{"checks", (*lab).checks},
	onArgoCD("one-application", (*argoLab).oneApplication),
	onArgoCD("fleet", (*argoLab).oneFleet),
	onArgoCD("large-fleet", (*argoLab).largeFleet),
	onArgoCD("many-objects", (*argoLab).manyObjects),
	onArgoCD("new-tenant", (*argoLab).newTenant),
	onArgoCD("many-tenants", (*argoLab).manyTenants),
	onArgoCD("sidecar-memory", (*argoLab).sidecarMemory),
	{"server-scale", (*lab).serverScale},
}

func main() {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	var o options
	list := flag.String("rows", strings.Join(names, ","), "what to measure")
	flag.IntVar(&o.rounds, "rounds", 5, "runs of each contender")
	flag.IntVar(&o.slowRounds, "slow-rounds", 1, "runs of hashicorp/helm on the large index, which take minutes; 0 leaves it out")
	flag.IntVar(&o.keys, "keys", 1000, "the smaller number of keys in more-keys")
	flag.IntVar(&o.applications, "applications", 100, "Applications in fleet; checks, large-fleet and many-objects are sized in proportion")
	flag.IntVar(&o.fleetRounds, "fleet-rounds", 3, "runs of each contender in fleet, large-fleet and many-objects")
	flag.BoolVar(&o.skipKeygen, "skip-keygen", false, "leave out charts that generate 4096-bit RSA keys, which takes every provider a random few seconds")
	flag.BoolVar(&o.keep, "keep", false, "keep the configurations and charts, for profiling")
	flag.Func("baseline", "another `binary` of helmbridge to time beside this build in the index rows and generate; may be repeated", func(path string) error {
		o.baselineBinaries = append(o.baselineBinaries, path)
		return nil
	})
	flag.Parse()

	chosen, err := choose(*list, names)
	if err == nil && (flag.NArg() > 0 || min(o.rounds, o.keys, o.applications, o.fleetRounds) < 1 || o.slowRounds < 0) {
		err = errors.New("there are only flags; counts must be positive, and -slow-rounds not negative")
	}
	if err == nil {
		err = run(o, chosen)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(list string, names []string) ([]row, error) {
	var chosen []row
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

func run(o options, chosen []row) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(o)
	if err != nil {
		return err
	}
	defer l.close()
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, r := range chosen {
		if err := r.run(l, ctx); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

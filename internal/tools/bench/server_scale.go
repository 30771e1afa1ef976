package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	servedConfigMaps         = 5000
	applicationsPerConfigMap = 2
	configMapsPerApplication = 5
	configMapsPerSet         = 10
	servedWrites             = 200
	maxServerMegabytes       = 300
	// maxCommitGrowth is how many times as long a commit may take at ten times the size.
	maxCommitGrowth = 2
)

func putValues(ctx context.Context, cluster *testenv.Cluster, namespace, name, values string) error {
	configMap := corev1.ConfigMap(name, namespace).
		WithAnnotations(map[string]string{"helmbridge.io/argocd-projects": "default"}).
		WithData(map[string]string{"values.yaml": values})
	_, err := cluster.Client.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench", Force: true})
	return err
}

// twoKilobytes returns values that differ for each object and version.
func twoKilobytes(object, version int) string {
	var text strings.Builder
	for line := 0; text.Len() < 2048; line++ {
		fmt.Fprintf(&text, "key%d: value-%d-%d\n", line, object, version)
	}
	return text.String()
}

func commitOf(values string) string {
	return gitcommit.New(map[string][]byte{"values.yaml": []byte(values)}).ID
}

// serverScale measures the server alone, with no Argo CD: its memory, and the time from a write until Git is offered the commit.
func (l *lab) serverScale(ctx context.Context) error {
	cluster, err := startCluster()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	var contenders []*contender
	var server *testenv.Server
	for _, size := range []int{servedConfigMaps / growth, servedConfigMaps} {
		namespace := testenv.RandomName()
		if server, err = l.installServer(ctx, cluster, namespace); err != nil {
			return err
		}
		defer server.Kill()
		if err := fill(ctx, cluster, server, namespace, size, size*applicationsPerConfigMap); err != nil {
			return err
		}
		for i := range size / configMapsPerSet {
			if err := cluster.Create(ctx, namespace+"-argocd", generatingSet(server, i)); err != nil {
				return err
			}
		}
		if err := server.Start(ctx, testenv.ServerWatches); err != nil {
			return err
		}
		contenders = append(contenders, writeToCommit(ctx, cluster, server, namespace, size))
	}
	if err := race(contenders...); err != nil {
		return err
	}
	fmt.Println("\nThe server, from the start of a write until it offers the commit")
	for _, c := range contenders {
		seconds, _ := c.seconds()
		fmt.Printf("  %-40s %6.1f ms  (median of %d)\n", c.name, 1000*median(seconds), len(seconds))
	}
	cost := ratio(contenders[1], contenders[0])
	fmt.Printf("  => %.2f times as long at %d times the size; target at most %d: %s\n", cost, growth, maxCommitGrowth, verdict(cost <= maxCommitGrowth))
	peak, err := peakMegabytes(server.PID())
	fmt.Printf("  => peak resident memory of the larger: %.0f MB; target under %d: %s\n", peak, maxServerMegabytes, verdict(peak < maxServerMegabytes))
	return err
}

// installServer makes a values namespace and one for Argo CD, and leaves a server that has run there and is stopped.
func (l *lab) installServer(ctx context.Context, cluster *testenv.Cluster, namespace string) (*testenv.Server, error) {
	for _, name := range []string{namespace, namespace + "-argocd"} {
		if err := cluster.Create(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}"); err != nil {
			return nil, err
		}
	}
	if err := cluster.AddOpenProject(ctx, namespace+"-argocd", "default"); err != nil {
		return nil, err
	}
	// Nothing listens there, which only the deliveries to the sidecar's Applications notice.
	server, err := l.startServer(ctx, cluster, namespace+"-argocd", namespace, "extraArgs: [--redis=127.0.0.1:1]")
	if err != nil {
		return nil, err
	}
	return server, server.Terminate()
}

// fill adds the ConfigMaps that do not exist yet, and Applications that name five each.
func fill(ctx context.Context, cluster *testenv.Cluster, server *testenv.Server, namespace string, configMaps, applications int) error {
	var filling errgroup.Group
	filling.SetLimit(8)
	for i := range configMaps {
		filling.Go(func() error {
			name := fmt.Sprint("values-", i)
			if _, err := cluster.Client.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return err
			}
			return putValues(ctx, cluster, namespace, name, twoKilobytes(i, 0))
		})
	}
	for i := range applications {
		filling.Go(func() error { return cluster.Create(ctx, namespace+"-argocd", syncedApplication(server, i)) })
	}
	return filling.Wait()
}

// syncedApplication takes the two routes in turn, and has the status of a chart of 20 objects after ten syncs.
func syncedApplication(server *testenv.Server, number int) string {
	const chart = "repoURL: 'https://charts.example', chart: app, targetRevision: 1.0.0"
	var files, repositories, entries, revisions string
	for i := range configMapsPerApplication {
		object := (number*configMapsPerApplication + i) % servedConfigMaps
		files += fmt.Sprintf("$r%d/values.yaml,", i)
		repositories += fmt.Sprintf("{repoURL: %q, ref: r%d},", server.Repository("default", fmt.Sprint("values-", object)), i)
		revisions += strconv.Quote(commitOf(twoKilobytes(object, 0))) + ","
		entries += fmt.Sprintf("- configMap: {name: values-%d}\n", object)
	}
	sources := fmt.Sprintf("sources: [{%s, helm: {valueFiles: [%s]}}, %s]", chart, files, repositories)
	if number%2 == 1 {
		sources = fmt.Sprintf("source: {%s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}", chart, entries)
	}
	resources := strings.Repeat("{group: apps, version: v1, kind: Deployment, namespace: shop, name: shop-component, status: Synced},", 20)
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app-%d}
spec: {project: default, syncPolicy: {automated: {}}, %[2]s}
status:
  sync: {status: Synced, revisions: [1.0.0, %[3]s], comparedTo: {%[2]s}}
  resources: [%[4]s]
  operationState: {phase: Succeeded, syncResult: {%[2]s, resources: [%[4]s]}}
  history: [%[5]s]
`, number, sources, revisions, resources, strings.Repeat("{"+sources+"},", 10))
}

// generatingSet is an ApplicationSet whose generator reads one of the ConfigMaps.
func generatingSet(server *testenv.Server, number int) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set-%d}
spec:
  generators: [{git: {repoURL: %q, files: [{path: "*.yaml"}]}}]
  template: {metadata: {name: "{{key0}}"}, spec: {project: default, source: {repoURL: "https://charts.example", chart: app, targetRevision: 1.0.0}}}
`, number, server.Repository("default", fmt.Sprint("values-", number*configMapsPerSet)))
}

func writeToCommit(ctx context.Context, cluster *testenv.Cluster, server *testenv.Server, namespace string, size int) *contender {
	c := &contender{name: fmt.Sprintf("%d ConfigMaps, %d Applications", size, size*applicationsPerConfigMap), rounds: servedWrites}
	c.run = func() (sample, error) {
		object := len(c.samples) * size / servedWrites
		name := fmt.Sprint("values-", object)
		values := twoKilobytes(object, 1)
		commit := commitOf(values)
		start := time.Now()
		if err := putValues(ctx, cluster, namespace, name, values); err != nil {
			return sample{}, err
		}
		err := poll(ctx, name+" has its commit", 200*time.Microsecond, func(ctx context.Context) (bool, error) {
			return server.Head(ctx, "default", name) == commit, nil
		})
		return sample{wall: time.Since(start)}, err
	}
	return c
}

var residentPeak = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMegabytes waits first, so that the refreshes which follow the writes count too.
func peakMegabytes(pid int) (float64, error) {
	time.Sleep(5 * time.Second)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := residentPeak.FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("reading the server's memory, which needs Linux: %w", err)
	}
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024 / 1e6, err
}

package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

type suite struct{ *testing.M }

func (s suite) Run() int { return testenv.Main(s.M, nil) }

func TestMain(m *testing.M) {
	chart.ServeWorker()
	testscript.Main(suite{m}, map[string]func(){"helmbridge": func() {
		renderer := chart.NewRenderer()
		code := Run(context.Background(), "1.2.3", renderer, os.Args[1:], os.Stdout, os.Stderr)
		renderer.Close()
		os.Exit(code)
	}})
}

func TestScripts(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	demo := testenv.Root() + "/examples/demo/chart"
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{Username: "u", Password: "p"}, demo))(t)
	t.Cleanup(repo.Close)
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}, demo))(t)
	t.Cleanup(registry.Close)

	params := testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "CLUSTER="+cluster.Kubeconfig, sidecar.EnvNamespace+"="+cluster.Namespace(t),
				"CHART="+demo, "REPO="+repo.URL, "REGISTRY="+registry.Host, "ENCRYPTED="+testenv.Encrypted(""), "HELMBRIDGE_CACHE_DIR=")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// secret NAME FILE PROJECTS publishes a Secret.
			"secret": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := cluster.Client.CoreV1().Secrets(ts.Getenv(sidecar.EnvNamespace)).Create(t.Context(), &corev1.Secret{
					ObjectMeta: metav1.ObjectMeta{Name: args[0], Annotations: map[string]string{argocd.ProjectsAnnotation: args[2]}},
					StringData: map[string]string{"values.yaml": ts.ReadFile(args[1])},
				}, metav1.CreateOptions{})
				ts.Check(err)
			},
			// expand FILE puts the variables into a file.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
			// exits CODE ARGS runs helmbridge, which must end so and print no result.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, _ := errors.AsType[*exec.ExitError](ts.Exec("helmbridge", args[1:]...))
				if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] || ts.ReadFile("stdout") != "" {
					ts.Fatalf("got %v, want exit code %s and no output", exit, args[0])
				}
			},
		},
	}
	addArgoCD(t, cluster, &params)
	addRepositories(t, &params)
	testscript.Run(t, params)
}

func FuzzObjectArgument(f *testing.F) {
	for _, argument := range []string{"cm/a", "Secret/team/a.b", "secret/", "configmap/a/b/c"} {
		f.Add(argument)
	}
	f.Fuzz(func(t *testing.T, argument string) {
		flags := clusterFlags{scope: argocd.Scope{ValuesNamespace: "values"}}
		ids, err := flags.objects([]string{argument})
		if err != nil {
			return
		}
		// What status suggests as a command must name the same object.
		suggested := objectArgument(ids[0], "values")
		if again, err := flags.objects([]string{suggested}); err != nil || again[0] != ids[0] {
			t.Errorf("%q is %v, but %q is %v, %v", argument, ids, suggested, again, err)
		}
	})
}

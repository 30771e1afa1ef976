package cli

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// addArgoCD gives scripts Argo CD's kinds, in their own namespace $NS, with no controller. $OTHER is a second namespace.
func addArgoCD(t *testing.T, cluster *testenv.Cluster, params *testscript.Params) {
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		cluster.ArgoCDKind(t, "default", kind)
	}
	client := kube.New(kube.Config{Paths: []string{cluster.Kubeconfig}})
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		namespace := env.Getenv(sidecar.EnvNamespace)
		env.Vars = append(env.Vars, "NS="+namespace, "HELMBRIDGE_ARGOCD_NAMESPACE="+namespace, "OTHER="+cluster.Namespace(t))
		return err
	}
	// apply FILE creates or changes objects, with the variables filled in.
	params.Cmds["apply"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for _, object := range testenv.Manifests(t, expand(ts, ts.ReadFile(args[0]))) {
			if object.GetNamespace() == "" {
				object.SetNamespace(ts.Getenv("NS"))
			}
			resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
			options := metav1.ApplyOptions{FieldManager: "test", Force: true}
			_, err := cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Apply(t.Context(), object.GetName(), object, options)
			ts.Check(err)
		}
	}
	// names FROM TO copies a file with the script's namespace spelt the same in each run, and as long, so that columns stay aligned.
	params.Cmds["names"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), ts.Getenv("NS"), "the-namespace")), 0o600))
	}
	// server starts one for the project shop, without Redis, or stops the one that runs.
	var servers sync.Map
	params.Cmds["server"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		namespace := ts.Getenv("NS")
		if running, found := servers.Load(namespace); found {
			stop, _ := running.(context.CancelFunc)
			stop()
			return
		}
		ctx, stop := context.WithCancel(t.Context())
		servers.Store(namespace, stop)
		ts.Defer(stop)
		config := server.Config{
			Listen: "127.0.0.1:0", URL: "http://helmbridge.invalid", GitProjects: []string{"shop"},
			ValuesNamespace: namespace, ArgoCDNamespace: namespace, Cluster: client, Log: slog.New(slog.DiscardHandler),
		}
		go func() { _ = server.Run(ctx, config) }()
		testenv.Eventually(t, "the server is elected", func() bool {
			_, err := protocol.ReadServer(ctx, client, namespace)
			return err == nil && testenv.Must(protocol.ReadRecord(ctx, client, namespace))(t).Objects != nil
		})
	}
	// served NAME sets $COMMIT to the commit that the server offers for a ConfigMap.
	params.Cmds["served"] = func(ts *testscript.TestScript, _ bool, args []string) {
		object, err := client.Get(t.Context(), kube.ID{Kind: kube.ConfigMap, Namespace: ts.Getenv("NS"), Name: args[0]})
		ts.Check(err)
		ts.Setenv("COMMIT", gitcommit.New(object.Data).ID)
	}
}

// expand leaves the variables that the script has not set, such as Argo CD's own.
func expand(ts *testscript.TestScript, text string) string {
	return os.Expand(text, func(name string) string {
		if value := ts.Getenv(name); value != "" {
			return value
		}
		return "$" + name
	})
}

// addRepositories gives scripts Git at $GIT and $SSH, Git with the login u:p at $PRIVATE_GIT, and a registry at $OCI.
// Each script commits to repositories of its own names.
func addRepositories(t *testing.T, params *testscript.Params) {
	dir := t.TempDir()
	testenv.NeedsTools(t)
	git := testenv.Must(chartserver.NewGit(chartserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Errorf("the public %s was sent a login", r.URL.Path)
			}
			next.ServeHTTP(w, r)
		})
	}}, dir))(t)
	t.Cleanup(git.Close)
	private := testenv.Must(chartserver.NewGit(chartserver.Options{Username: "u", Password: "p"}, dir))(t)
	t.Cleanup(private.Close)
	ssh := testenv.Must(git.ServeSSH(true))(t)
	t.Cleanup(ssh.Close)
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}, testenv.Root()+"/examples/demo/chart"))(t)
	t.Cleanup(registry.Close)
	testenv.Check(t, registry.Tag("shop", "1.4.2", "stable"))
	testenv.Check(t, registry.AddFiles("bundle", "latest", ".", map[string]string{
		"charts/a/Chart.yaml":       "{apiVersion: v2, name: a, version: 1.0.0}",
		"charts/a/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.name }}}}",
		"env/prod.yaml":             "name: from-the-bundle",
	}))
	stale := testenv.Must(chartserver.NewRepository(chartserver.Options{Wrap: chartserver.StaleDigests}, testenv.Root()+"/examples/demo/chart"))(t)
	t.Cleanup(stale.Close)
	keys := testenv.WriteFiles(t, t.TempDir(), map[string]string{"key": ssh.PrivateKey, "known_hosts": ssh.KnownHosts})

	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "GIT="+git.URL, "PRIVATE_GIT="+private.URL, "SSH="+ssh.URL, "SSH_KEYS="+keys,
			"OCI="+registry.URL, "DIGEST="+registry.Digest("shop", "1.4.2"), "STALE="+stale.URL)
		return setup(env)
	}
	// commit REPOSITORY FOLDER [TAG] adds the folder's files, and sets $COMMIT.
	params.Cmds["commit"] = func(ts *testscript.TestScript, _ bool, args []string) {
		files := map[string]string{}
		folder := os.DirFS(ts.MkAbs(args[1]))
		ts.Check(fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[name] = ts.ReadFile(args[1] + "/" + name)
			}
			return err
		}))
		id, err := git.Commit(args[0], files)
		ts.Check(err)
		ts.Setenv("COMMIT", id)
		for _, tag := range args[2:] {
			_, err := git.Run(args[0], "tag", tag)
			ts.Check(err)
		}
	}
	// replace FILE OLD NEW edits a file.
	params.Cmds["replace"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(ts.ReadFile(args[0]), args[1], args[2], 1)), 0o600))
	}
	// fill FILE is expand for a file that also has variables of Argo CD's.
	params.Cmds["fill"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(expand(ts, ts.ReadFile(args[0]))), 0o600))
	}
}

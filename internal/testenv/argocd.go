package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
)

// EnvArgoCD names the binary of another Argo CD than the one on PATH.
const EnvArgoCD = "HELMBRIDGE_ARGOCD"

// RedisPassword is the password of Argo CD's Redis.
const RedisPassword = "test-redis"

// Argo CD's components, for StopComponent and StartComponent.
const (
	ArgoCDRedis         = "redis"
	ArgoCDSidecar       = "cmp-server"
	ArgoCDRepoServer    = "repo-server"
	ArgoCDController    = "application-controller"
	ArgoCDSetController = "applicationset-controller"
	// The rest are not started unless asked for. Only the source hydrator needs the first, and only Command the second.
	ArgoCDCommitServer = "commit-server"
	ArgoCDAPI          = "server"
)

// ArgoCD is a running Argo CD in the namespace argocd, with the sidecar under its shipped Role, progressive
// syncs, and Applications also in the namespaces team-*. The AppProjects default and other admit everything.
type ArgoCD struct {
	*Cluster
	// KeysDir is the sidecar's folder of decryption keys, which starts empty.
	KeysDir string
	// Redis is the address of its Redis.
	Redis string
	// Version is Argo CD's own.
	Version *version.Version

	dir        string
	components map[string]component
	running    map[string]*Process
	cancel     context.CancelFunc
	background sync.WaitGroup
}

type component struct {
	env, command []string
	// listens is the network and address on which the component must answer before the next one starts.
	listens []string
}

// StartArgoCD installs Argo CD into cluster and starts it, with binary as the plugin.
// It only works in a run that Isolated started. env is added to that of each component.
func StartArgoCD(ctx context.Context, cluster *Cluster, binary string, env ...string) (*ArgoCD, error) {
	if err := checkOnlyLoopback(); err != nil {
		return nil, err
	}
	// The sockets need a short path.
	dir, err := os.MkdirTemp("", "argocd")
	if err != nil {
		return nil, err
	}
	a := &ArgoCD{Cluster: cluster, KeysDir: filepath.Join(dir, "keys"), dir: dir, running: map[string]*Process{}}
	ctx, a.cancel = context.WithCancel(ctx)
	if err := a.setUp(ctx, binary, env); err != nil {
		defer a.Close()
		return nil, fmt.Errorf("%w\n%s", err, a.Logs())
	}
	a.background.Go(func() { a.finishForegroundDeletions(ctx) })
	return a, nil
}

func (a *ArgoCD) setUp(ctx context.Context, binary string, env []string) error {
	if err := errors.Join(a.linkPrograms(ctx, binary), os.Mkdir(a.KeysDir, 0o700)); err != nil {
		return err
	}
	if err := a.describeComponents(env); err != nil {
		return err
	}
	if err := a.install(ctx); err != nil {
		return err
	}
	for _, name := range []string{ArgoCDRedis, ArgoCDSidecar, ArgoCDRepoServer, ArgoCDController, ArgoCDSetController} {
		if err := a.StartComponent(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// linkPrograms gives Argo CD what its image has on the PATH, with the Helm that its version ships.
func (a *ArgoCD) linkPrograms(ctx context.Context, helmbridge string) error {
	argocd, err := exec.LookPath(cmp.Or(os.Getenv(EnvArgoCD), "argocd"))
	if err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, argocd, "version", "--client", "--short").Output()
	if err != nil {
		return err
	}
	if a.Version, err = version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(output), "argocd: "))); err != nil {
		return err
	}
	helm, err := exec.LookPath(map[int]string{3: "helm", 4: "helm4"}[a.HelmVersion()])
	if err != nil {
		return err
	}
	// The repo-server asks this script about each commit's signature, and no test signs one.
	const verify = "#!/bin/sh\ngit verify-commit \"$1\" 2>&1 || true\n"
	return errors.Join(
		os.Symlink(argocd, filepath.Join(a.dir, "argocd")),
		os.Symlink(helm, filepath.Join(a.dir, "helm")),
		os.Symlink(helmbridge, filepath.Join(a.dir, "helmbridge")),
		os.WriteFile(filepath.Join(a.dir, "git-verify-wrapper.sh"), []byte(verify), 0o700))
}

// Before34 reports whether it lacks globs in valueFiles, and renders a source with a ref once more for its sync.
// What a chart generates then leaves the Application OutOfSync (getRefTargetRevisionMappingForCacheKey in reposerver/cache/cache.go).
func (a *ArgoCD) Before34() bool { return !a.Version.AtLeast(version.MajorMinor(3, 4)) }

// HelmVersion is that of Argo CD's own Helm source.
func (a *ArgoCD) HelmVersion() int {
	if a.Version.AtLeast(version.MajorMinor(3, 5)) {
		return 4
	}
	return 3
}

func (a *ArgoCD) describeComponents(extraEnv []string) error {
	ports, err := FreePorts(11)
	if err != nil {
		return err
	}
	port := func(i int) string { return fmt.Sprint(ports[i]) }
	address := func(i int) string { return "127.0.0.1:" + port(i) }
	env := func(own ...string) []string {
		return slices.Concat(own, []string{
			"PATH=" + a.dir + ":" + os.Getenv("PATH"), "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "REDIS_PASSWORD=" + RedisPassword,
			"ARGOCD_PLUGINSOCKFILEPATH=" + filepath.Join(a.dir, ArgoCDSidecar), "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(a.dir, "ask.sock"),
		}, extraEnv)
	}
	argocd := filepath.Join(a.dir, "argocd")
	asAdmin := "KUBECONFIG=" + filepath.Join(a.dir, adminKubeconfig)
	redis := address(0)
	a.Redis = redis
	repoServer := address(1)
	a.components = map[string]component{
		ArgoCDRedis: {
			env:     env(),
			command: []string{"redis-server", "--bind", "127.0.0.1", "--port", port(0), "--save", "", "--dir", a.dir, "--requirepass", RedisPassword},
			listens: []string{"tcp", redis},
		},
		ArgoCDSidecar: {
			env:     env("KUBECONFIG="+filepath.Join(a.dir, sidecarKubeconfig), "HELMBRIDGE_KEYS_DIR="+a.KeysDir),
			command: []string{argocd, "--config-dir-path", filepath.Join(Root(), "examples/sidecar")},
			listens: []string{"unix", filepath.Join(a.dir, ArgoCDSidecar, "helmbridge.sock")},
		},
		ArgoCDRepoServer: {
			env: env(),
			command: []string{
				argocd, "--address", "127.0.0.1", "--port", port(1),
				"--metrics-address", "127.0.0.1", "--metrics-port", port(2), "--redis", redis,
			},
			listens: []string{"tcp", repoServer},
		},
		ArgoCDCommitServer: {
			env:     append(env(), "ARGOCD_ASK_PASS_SOCK="+filepath.Join(a.dir, "commit.sock")),
			command: []string{argocd, "--address", "127.0.0.1", "--port", port(3), "--metrics-address", "127.0.0.1", "--metrics-port", port(8)},
			listens: []string{"tcp", address(3)},
		},
		ArgoCDAPI: {
			env: env(asAdmin),
			command: []string{
				argocd, "-n", "argocd", "--redis", redis, "--repo-server", repoServer, "--insecure", "--disable-auth",
				"--address", "127.0.0.1", "--port", port(9), "--metrics-address", "127.0.0.1", "--metrics-port", port(10),
			},
			listens: []string{"tcp", address(9)},
		},
		ArgoCDController: {
			env:     env(asAdmin, "ARGOCD_APPLICATION_NAMESPACES=team-*"),
			command: []string{argocd, "-n", "argocd", "--redis", redis, "--repo-server", repoServer, "--commit-server", address(3), "--metrics-port", port(4)},
		},
		ArgoCDSetController: {
			env: env(asAdmin, "ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_PROGRESSIVE_SYNCS=true"),
			command: []string{
				argocd, "-n", "argocd", "--argocd-repo-server", repoServer,
				"--metrics-addr", address(5), "--probe-addr", address(6), "--webhook-addr", address(7),
			},
		},
	}
	return nil
}

// StartComponent starts a component that does not run, with more in its environment.
func (a *ArgoCD) StartComponent(ctx context.Context, name string, more ...string) error {
	c := a.components[name]
	home := filepath.Join(a.dir, name)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	env := slices.Concat(c.env, []string{"HOME=" + home, "TMPDIR=" + home, "ARGOCD_BINARY_NAME=argocd-" + name}, more)
	process, err := StartProcess(a.LogFile(name), env, c.command...)
	if err != nil {
		return err
	}
	a.running[name] = process
	return waitUntil(ctx, name+" listens", func(context.Context) bool {
		if c.listens == nil {
			return true
		}
		conn, err := net.Dial(c.listens[0], c.listens[1])
		return err == nil && conn.Close() == nil
	})
}

// Command is Argo CD's command line, which needs ArgoCDAPI.
func (a *ArgoCD) Command(ctx context.Context, args ...string) *exec.Cmd {
	api := a.components[ArgoCDAPI]
	command := exec.CommandContext(ctx, api.command[0], append(args, "--plaintext", "--server", api.listens[1])...)
	command.Env = []string{"HOME=" + a.dir, "PATH=" + os.Getenv("PATH")}
	return command
}

// StopComponent kills a component.
func (a *ArgoCD) StopComponent(name string) {
	a.running[name].Stop()
	delete(a.running, name)
}

// EmptyCaches replaces the repo-server and Redis as new pods would: with no checkout, and no cached render.
func (a *ArgoCD) EmptyCaches(ctx context.Context) (err error) {
	for _, name := range []string{"redis", "repo-server"} {
		a.StopComponent(name)
		err = errors.Join(err, os.RemoveAll(filepath.Join(a.dir, name)), a.StartComponent(ctx, name))
	}
	return err
}

// PID is the process id of a running component.
func (a *ArgoCD) PID(name string) int { return a.running[name].cmd.Process.Pid }

// LogFile is where a component has logged since its last start.
func (a *ArgoCD) LogFile(name string) string { return filepath.Join(a.dir, name+".log") }

// Logs returns the end of each running component's log.
func (a *ArgoCD) Logs() string {
	var tails []string
	for _, p := range a.running {
		tails = append(tails, p.Tail())
	}
	return strings.Join(tails, "\n")
}

// Close ends Argo CD, and leaves the cluster running.
func (a *ArgoCD) Close() {
	a.cancel()
	a.background.Wait()
	for name := range a.running {
		a.StopComponent(name)
	}
	_ = os.RemoveAll(a.dir)
}

func waitUntil(ctx context.Context, what string, done func(context.Context) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) { return done(ctx), nil })
	if err != nil {
		return fmt.Errorf("waiting until %s: %w", what, err)
	}
	return nil
}

// PauseRenders keeps the sidecar from answering for an Application, after it has read the sources and rendered.
// waiting reports whether a render has reached that point.
func (a *ArgoCD) PauseRenders(t testing.TB, app string) (waiting func() bool, resume func()) {
	t.Helper()
	program := filepath.Join(a.dir, "helmbridge")
	binary := Must(os.Readlink(program))(t)
	gate := filepath.Join(WriteFiles(t, t.TempDir(), map[string]string{app: ""}), app)
	script := fmt.Sprintf(`#!/bin/sh
manifests=$(%q "$@") || exit
while [ -e %q/"$ARGOCD_APP_NAME" ]; do touch %q; sleep 0.05; done
printf '%%s\n' "$manifests"
`, binary, filepath.Dir(gate), gate+".waiting")
	Check(t, errors.Join(os.Remove(program), os.WriteFile(program, []byte(script), 0o700)))
	t.Cleanup(func() { Check(t, errors.Join(os.Remove(program), os.Symlink(binary, program))) })
	waiting = func() bool {
		_, err := os.Stat(gate + ".waiting")
		return err == nil
	}
	return waiting, func() { Check(t, os.Remove(gate)) }
}

package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// ServerPassword is the password of every Server.
const ServerPassword = "test-login"

// Server is helmbridge serve on loopback, with the arguments and under exactly the Roles that examples/server gives it.
type Server struct {
	// URL is the address that Applications write, and Address is where this replica listens.
	URL, Address string
	// PreStop is how long a pod waits before it is told to stop.
	PreStop time.Duration
	// Command is what Start runs.
	Command []string

	dir     string
	process *Process
}

// ServerOptions say where a Server is installed. Both namespaces must exist.
type ServerOptions struct {
	Binary                           string
	ArgoCDNamespace, ValuesNamespace string
	// Values are further values of the chart, as YAML.
	Values string
}

// InstallServer creates the chart's account, Roles and login, and prepares a server that does not run yet.
func InstallServer(ctx context.Context, cluster *Cluster, dir string, o ServerOptions) (*Server, error) {
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint("127.0.0.1:", ports[0])
	s := &Server{URL: "http://" + address, Address: address, dir: dir}
	manifests, err := renderServerChart(ctx, dir, o)
	if err != nil {
		return nil, err
	}
	manifests = strings.ReplaceAll(manifests, "http://helmbridge."+o.ArgoCDNamespace+".svc", s.URL)
	var deployment appsv1.Deployment
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		// On a whole cluster the Deployment would start a second server.
		if strings.Contains(document, "\nkind: Deployment\n") {
			err = yaml.UnmarshalStrict([]byte(document), &deployment)
		} else {
			err = cluster.Create(ctx, "", document)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, s.prepare(ctx, cluster, o.Binary, &deployment)
}

// prepare gives the server the arguments, files and account of a Deployment's pod.
func (s *Server) prepare(ctx context.Context, cluster *Cluster, binary string, deployment *appsv1.Deployment) error {
	pod := deployment.Spec.Template.Spec
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	login, err := cluster.Client.CoreV1().ServiceAccounts(deployment.Namespace).CreateToken(ctx, pod.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(s.dir, "kubeconfig")
	args, err := cluster.podArguments(ctx, deployment.Namespace, pod, s.dir)
	if err != nil {
		return err
	}
	s.Command = slices.Concat([]string{binary}, args, []string{"--listen", s.Address, "--kubeconfig", kubeconfig})
	s.PreStop = time.Duration(pod.Containers[0].Lifecycle.PreStop.Sleep.Seconds) * time.Second
	apiServer := clientcmdapi.Cluster{Server: cluster.Config.Host, CertificateAuthorityData: cluster.Config.CAData}
	return writeKubeconfig(kubeconfig, apiServer, clientcmdapi.AuthInfo{Token: login.Status.Token})
}

// RollOut does the part of the controllers and a kubelet for a Deployment of the server that is in the cluster: it runs
// one replica on address until the test ends, and then reports the Deployment ready, which Helm waits for.
func RollOut(t testing.TB, cluster *Cluster, deployment *appsv1.Deployment, address string) *Server {
	t.Helper()
	s := &Server{URL: "http://" + address, Address: address, dir: t.TempDir()}
	s.endWith(t)
	Check(t, s.prepare(t.Context(), cluster, SharedInstallation(t).Binary, deployment))
	Check(t, s.Start(t.Context(), ServerReady))

	sets := cluster.Client.AppsV1().ReplicaSets(deployment.Namespace)
	spec := deployment.Spec
	set := Must(sets.Create(t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: deployment.Name + "-", Labels: spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: spec.Replicas, Selector: spec.Selector, Template: spec.Template},
	}, metav1.CreateOptions{}))(t)
	set.Status = appsv1.ReplicaSetStatus{ObservedGeneration: set.Generation, Replicas: *spec.Replicas, ReadyReplicas: *spec.Replicas}
	Must(sets.UpdateStatus(t.Context(), set, metav1.UpdateOptions{}))(t)
	deployment.Status.ObservedGeneration = deployment.Generation
	Must(cluster.Client.AppsV1().Deployments(deployment.Namespace).UpdateStatus(t.Context(), deployment, metav1.UpdateOptions{}))(t)
	return s
}

// Replica prepares another process of the same installation, on a port of its own and with more arguments. It is killed when the test ends.
func (s *Server) Replica(t testing.TB, more ...string) *Server {
	t.Helper()
	address := fmt.Sprint("127.0.0.1:", Must(FreePorts(1))(t)[0])
	replica := &Server{URL: s.URL, Address: address, PreStop: s.PreStop, dir: t.TempDir()}
	replica.Command = slices.Concat(s.Command, []string{"--listen", address}, more)
	replica.endWith(t)
	return replica
}

func renderServerChart(ctx context.Context, dir string, o ServerOptions) (string, error) {
	sources := fmt.Sprintf("- inline: {valuesNamespace: %q, login: {password: %q}}\n- inline: %q\n", o.ValuesNamespace, ServerPassword, o.Values)
	file := filepath.Join(dir, "sources.yaml")
	if err := os.WriteFile(file, []byte(sources), 0o600); err != nil {
		return "", err
	}
	render := exec.CommandContext(ctx, o.Binary, "render", filepath.Join(Root(), "examples/server"),
		"--name", "helmbridge", "--namespace", o.ArgoCDNamespace, "--kube-version", "1.34.0", "--sources", file)
	render.Env = []string{"HOME=" + dir}
	render.Stderr = os.Stderr
	manifests, err := render.Output()
	return string(manifests), err
}

// NewServer installs a server that is killed when the test ends. It does not run yet.
func NewServer(t testing.TB, cluster *Cluster, o ServerOptions) *Server {
	t.Helper()
	o.Binary = SharedInstallation(t).Binary
	s := Must(InstallServer(t.Context(), cluster, t.TempDir(), o))(t)
	s.endWith(t)
	return s
}

func (s *Server) endWith(t testing.TB) {
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() && s.process != nil {
			t.Log(s.process.Tail())
		}
	})
}

// Start runs the server, and waits until its log has each phrase, such as ServerReady.
func (s *Server) Start(ctx context.Context, phrases ...string) (err error) {
	if s.process, err = StartProcess(s.logFile(), nil, s.Command...); err != nil {
		return err
	}
	return waitUntil(ctx, fmt.Sprint("the server logs ", phrases), func(context.Context) bool {
		log := s.Log()
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(log, phrase) })
	})
}

// Phrases in the server's log.
const (
	ServerListens = `"msg":"listening"`
	// ServerReady comes when it serves Git.
	ServerReady = `"msg":"ready"`
	// ServerWatches comes when it is elected, and knows the Applications.
	ServerWatches   = `"msg":"watching Applications"`
	ServerAnnounced = `"msg":"announced itself"`
)

// Kill ends the server at once, if it runs.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.Stop()
	}
}

// Terminate stops the server as Kubernetes does, and returns how it exited.
func (s *Server) Terminate() error {
	return errors.Join(s.Signal(syscall.SIGTERM), s.process.cmd.Wait())
}

// Signal sends the server a signal.
func (s *Server) Signal(signal os.Signal) error { return s.process.cmd.Process.Signal(signal) }

// PID is the id of the server's process.
func (s *Server) PID() int { return s.process.cmd.Process.Pid }

func (s *Server) logFile() string { return filepath.Join(s.dir, "server.log") }

// Log returns what the server has logged since its last start.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.logFile())
	return string(text)
}

// Repository is the URL that an Application names.
func (s *Server) Repository(project, name string) string {
	return fmt.Sprintf("%s/%s/%s.git", s.URL, project, name)
}

// Get requests a path with the login, and returns the status and the body. The status is 0 if there was no answer.
func (s *Server) Get(ctx context.Context, path string) (int, string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	if err != nil {
		return 0, err.Error()
	}
	req.SetBasicAuth("test", ServerPassword)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

// Head returns the commit that a repository advertises, or "" if the answer is no advertisement.
func (s *Server) Head(ctx context.Context, project, name string) string {
	_, body := s.Get(ctx, fmt.Sprintf("/%s/%s.git/info/refs?service=git-upload-pack", project, name))
	before, _, found := strings.Cut(body, " refs/heads/main\n")
	if !found {
		return ""
	}
	return before[len(before)-40:]
}

// Clone runs git clone into dir, with the login, and returns what Git printed.
func (s *Server) Clone(ctx context.Context, project, name, dir string) (string, error) {
	url := strings.Replace(s.Repository(project, name), "://", "://test:"+ServerPassword+"@", 1)
	clone := exec.CommandContext(ctx, "git", "clone", url, dir)
	clone.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := clone.CombinedOutput()
	return string(output), err
}

// AnnounceServer writes the Lease of a server that covers all Applications, and does not run. That is all that a plan reads of it.
func (c *Cluster) AnnounceServer(t testing.TB, valuesNamespace, url string) {
	t.Helper()
	server := fmt.Sprintf(`{"url": %q, "gitProjects": ["*"], "applicationNamespaces": ["*"], "watchSecrets": true, "redis": true}`, url)
	c.Submit(t, valuesNamespace, fmt.Sprintf(
		"{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: helmbridge-server, annotations: {helmbridge.io/server: %q}}}", server))
}

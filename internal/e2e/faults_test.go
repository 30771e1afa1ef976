package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

type fault func(next http.Handler, w http.ResponseWriter, r *http.Request)

func answer(code int) fault {
	return func(_ http.Handler, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func reset(http.Handler, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func stall(_ http.Handler, _ http.ResponseWriter, r *http.Request) {
	// The server notices that the client has left only once the body is read.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func loseAnswer(next http.Handler, _ http.ResponseWriter, r *http.Request) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func cutBody(next http.Handler, w http.ResponseWriter, r *http.Request) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// injector applies a fault to requests, while one is set.
type injector struct{ current atomic.Pointer[fault] }

func (i *injector) set(f fault) { i.current.Store(&f) }

func (i *injector) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := i.current.Load(); f != nil && *f != nil {
			(*f)(next, w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// once spoils the first request of each method to each path.
func once(f fault) fault {
	var seen sync.Map
	return func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Method+r.URL.Path, true); again {
			next.ServeHTTP(w, r)
		} else {
			f(next, w, r)
		}
	}
}

// onWrites passes over a SelfSubjectReview, which is a POST that writes nothing.
func onWrites(f fault) fault {
	return func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/selfsubjectreviews") {
			next.ServeHTTP(w, r)
		} else {
			f(next, w, r)
		}
	}
}

// faultyStage publishes and renders through an API server and a repository that can be made to fail.
type faultyStage struct {
	*stage
	api, repo injector
	repoURL   string
}

func newFaultyStage(t *testing.T, timeout int) *faultyStage {
	s := &faultyStage{stage: newStage(t)}
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{Wrap: s.repo.wrap}, demoChart))(t)
	t.Cleanup(repo.Close)
	s.repoURL = repo.URL
	s.Env = append(s.Env, "KUBE_CONFIG_PATH=")
	s.configure(fmt.Sprintf(`kubernetes = { host = %q, timeout = %d }`, s.cluster.Proxy(t, s.api.wrap), timeout))
	return s
}

func (s *faultyStage) config(tag int) string {
	return fmt.Sprintf(`
		resource "helmbridge_config_map" "c" {
		  name   = "c"
		  values = { image = "shop:%d", database = { password = "x" } }
		}
		data "helmbridge_template" "t" {
		  name           = "t"
		  repository     = %q
		  chart          = "shop"
		  kube_version   = "1.34"
		  values_sources = [helmbridge_config_map.c.ref]
		}
		output "manifest" { value = nonsensitive(data.helmbridge_template.t.manifest) }`, tag, s.repoURL)
}

func (s *faultyStage) deliver(tag int) {
	s.t.Helper()
	s.Apply(s.config(tag))
	testenv.Contains(s.t, s.output("manifest"), fmt.Sprint("image: shop:", tag))
}

func TestPassingFaultsEndInSuccess(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]fault{
		"429": answer(http.StatusTooManyRequests), "500": answer(http.StatusInternalServerError),
		"reset": reset, "lost answer": loseAnswer, "cut body": cutBody, "stall": stall,
	} {
		t.Run(name, func(t *testing.T) {
			s := newFaultyStage(t, 2)
			// A repository gets a minute to answer; the tests of fetch shorten that.
			if name != "stall" {
				s.repo.set(once(f))
			}
			for tag := 1; tag <= 2; tag++ {
				s.api.set(once(f))
				s.deliver(tag)
			}
			s.OK("destroy", "-auto-approve")
			named := metav1.ListOptions{FieldSelector: "metadata.name=c"}
			left := testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.namespace).List(t.Context(), named))(t)
			if len(left.Items) > 0 {
				t.Error("the ConfigMap is left")
			}
		})
	}
}

func TestLastingFaultsEndInAnErrorAndConverge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		api, repo fault
		says      string
	}{
		"API 500":        {api: onWrites(answer(http.StatusInternalServerError)), says: "/c: the API server answered 500"},
		"API stall":      {api: onWrites(stall), says: "no answer within 2s"},
		"answers lost":   {api: onWrites(loseAnswer), says: "Cannot publish the ConfigMap"},
		"repository 429": {repo: answer(http.StatusTooManyRequests), says: "429 Too Many Requests"},
		"repository cut": {repo: cutBody, says: "Cannot get the chart"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFaultyStage(t, 2)
			s.deliver(1)
			s.api.set(c.api)
			s.repo.set(c.repo)
			s.Write("main.tf", s.config(2))
			testenv.Contains(t, s.Fails("apply", "-auto-approve"), c.says)
			s.api.set(nil)
			s.repo.set(nil)
			s.deliver(2)
			s.Converged()
		})
	}
}

// children lists the processes that pid started.
func children(t *testing.T, pid int) []int {
	var pids []int
	for line := range strings.Lines(string(testenv.Must(exec.Command("ps", "-A", "-o", "pid=,ppid=").Output())(t))) {
		var child, parent int
		if _, err := fmt.Sscan(line, &child, &parent); err == nil && parent == pid {
			pids = append(pids, child)
		}
	}
	return pids
}

func kill(t *testing.T, pids []int) {
	for _, pid := range pids {
		testenv.Check(t, testenv.Must(os.FindProcess(pid))(t).Kill())
	}
}

func TestProviderKilledAfterAWrite(t *testing.T) {
	s := newFaultyStage(t, 60)
	applyAndKill := func(tag int) {
		written := make(chan struct{})
		s.api.set(onWrites(func(next http.Handler, _ http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			close(written)
			<-r.Context().Done()
		}))
		defer s.api.set(nil)
		s.Write("main.tf", s.config(tag))
		apply := s.Command(t.Context(), "apply", "-auto-approve")
		testenv.Check(t, apply.Start())
		<-written
		kill(t, children(t, apply.Process.Pid))
		if apply.Wait() == nil {
			t.Fatal("the apply succeeded")
		}
	}

	applyAndKill(1)
	testenv.Contains(t, s.Fails("apply", "-auto-approve"), "terraform import helmbridge_config_map.<name> "+s.namespace+"/c")
	s.OK("import", "helmbridge_config_map.c", s.namespace+"/c")
	s.deliver(1)

	applyAndKill(2)
	s.deliver(2)
	s.Converged()
}

func TestNoWorkerOutlivesItsRun(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(t *testing.T, terraform *os.Process){
		"interrupt":       func(t *testing.T, terraform *os.Process) { testenv.Check(t, terraform.Signal(os.Interrupt)) },
		"provider killed": func(t *testing.T, terraform *os.Process) { kill(t, children(t, terraform.Pid)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.Write("chart/Chart.yaml", "{apiVersion: v2, name: endless, version: 1.0.0}")
			s.Write("chart/templates/t.yaml", "{{ range until 999999 }}{{ range until 999999 }}{{ end }}{{ end }}")
			s.Write("main.tf", "data \"helmbridge_template\" \"t\" {\n name = \"t\"\n chart = \"chart\"\n timeout = 3600\n}")
			plan := s.Command(t.Context(), "plan")
			testenv.Check(t, plan.Start())
			var workers []int
			testenv.Eventually(t, "a worker runs", func() bool {
				for _, provider := range children(t, plan.Process.Pid) {
					workers = children(t, provider)
				}
				return len(workers) > 0
			})
			end(t, plan.Process)
			if plan.Wait() == nil {
				t.Error("the plan succeeded")
			}
			for _, worker := range workers {
				testenv.Eventually(t, "the worker is gone", func() bool {
					state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(worker)).Output()
					return len(state) == 0 || state[0] == 'Z'
				})
			}
		})
	}
}

// With no refresh to owe, only the revision can carry a change to whatever follows ref.
func TestUnrecordedWriteStillChangesTheRevision(t *testing.T) {
	s := newStage(t)
	config := func(password string) string {
		return fmt.Sprintf(`
			resource "helmbridge_secret" "s" {
			  name      = "s"
			  values_wo = { password = %q }
			}
			resource "terraform_data" "follower" { input = helmbridge_secret.s.ref }`, password)
	}
	s.Apply(config("one"))
	state := testenv.Must(os.ReadFile(filepath.Join(s.Dir, "terraform.tfstate")))(t)
	// The API server records writes to the second.
	time.Sleep(time.Second)
	s.Apply(config("two"))

	s.Write("terraform.tfstate", string(state))
	testenv.Contains(t, s.OK("apply", "-auto-approve"), "terraform_data.follower will be updated", "0 added, 1 changed")
	s.Converged()
}

package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// through returns a client behind wrap, and a ConfigMap that does not exist yet.
func through(t *testing.T, wrap func(next http.Handler, w http.ResponseWriter, r *http.Request)) (*Client, *Object) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	host := cluster.Proxy(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { wrap(next, w, r) })
	})
	// These tests are not about time-outs, so none may end a request on a busy machine.
	client := New(Config{Host: host, Timeout: time.Hour})
	return client, &Object{ID: ID{ConfigMap, cluster.Namespace(t), "o"}, Data: map[string][]byte{"k": []byte("v")}}
}

func TestContentSurvivesTheAPIServer(t *testing.T) {
	client, o := through(t, http.Handler.ServeHTTP)
	o.Data = map[string][]byte{
		"awkward": []byte("\x00\x7f\u0085\u009f\u2028\ufeff\uffff😀\r\n\\u0041"),
		"large":   []byte(strings.Repeat("<", MaxObjectSize-100)),
	}
	for _, o.Kind = range []Kind{ConfigMap, Secret} {
		testenv.Must(client.Create(t.Context(), o))(t)
		if !testenv.Must(client.Get(t.Context(), o.ID))(t).Holds(o.Data) {
			t.Errorf("the %s differs from what was written", o.Kind)
		}
	}
}

func TestOnlyOneOfRacingCreatesWins(t *testing.T) {
	client, o := through(t, http.Handler.ServeHTTP)
	var (
		wg   sync.WaitGroup
		wins atomic.Int32
	)
	for range 8 {
		wg.Go(func() {
			if _, err := client.Create(t.Context(), o); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, ErrExists) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d creates succeeded", wins.Load())
	}
}

func TestCreateAfterALostAnswer(t *testing.T) {
	var lose atomic.Bool
	client, o := through(t, func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		if lose.Swap(false) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	lose.Store(true)
	testenv.Must(client.Create(t.Context(), o))(t)

	lose.Store(true)
	o.Data["k"] = []byte("another's")
	if _, err := client.Create(t.Context(), o); !errors.Is(err, ErrExists) {
		t.Errorf("an object with other content was taken for ours: %v", err)
	}
}

func TestRetriesEnd(t *testing.T) {
	var attempts atomic.Int32
	client, o := through(t, func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	})
	_, err := client.Get(t.Context(), o.ID)
	testenv.Contains(t, fmt.Sprint(err), o.String(), "answered 502")
	if attempts.Load() != maxAttempts {
		t.Errorf("%d attempts", attempts.Load())
	}
}

// Otherwise a misrouted request would drop a resource from the state, or an optional source from the values.
func TestAnotherServersAnswerIsNoObject(t *testing.T) {
	var code atomic.Int32
	client, o := through(t, func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(code.Load()))
		fmt.Fprint(w, `{"message": "hello"}`)
	})
	for _, status := range []int32{http.StatusOK, http.StatusNotFound} {
		code.Store(status)
		if _, err := client.Get(t.Context(), o.ID); err == nil || errors.Is(err, ErrNotFound) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}

func TestARefusalShowsNoSecret(t *testing.T) {
	client, o := through(t, func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 400, "message": "a policy denies CANARY and cHc6IENBTkFSWQo="}`)
	})
	o.Kind, o.Data["k"] = Secret, []byte("pw: CANARY\n")
	_, err := client.Create(t.Context(), o)
	if text := fmt.Sprint(err); !strings.Contains(text, "answered 400: (the text is withheld") || strings.Contains(text, "CANARY") {
		t.Errorf("the error is %s", text)
	}
}

package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestAnInformerSeesChanges(t *testing.T) {
	client, o := through(t, http.Handler.ServeHTTP)
	o.Kind = Secret
	// That is more than one page.
	for i := range 20 {
		testenv.Must(client.Create(t.Context(), &Object{ID: ID{Secret, o.Namespace, fmt.Sprint("listed-", i)}}))(t)
	}
	var known sync.Map
	Informer[*Object]{
		Target:    Secret.In(o.Namespace),
		Summarize: func(raw json.RawMessage, _ bool) *Object { return testenv.Must(Secret.ParseObject(raw))(t) },
		Put:       func(seen *Object) { known.Store(seen.Name, seen) },
		Remove:    func(seen *Object) { known.Delete(seen.Name) },
		Report:    func(err error) { testenv.Check(t, err) },
	}.Start(t.Context(), client)
	if _, listed := known.Load("listed-9"); !listed {
		t.Error("the last page is missing")
	}
	for _, content := range []string{"v", "\x00\xff"} {
		o.Data["k"] = []byte(content)
		testenv.Must(client.Apply(t.Context(), o, Fields{}))(t)
		testenv.Eventually(t, "the informer has the content", func() bool {
			item, _ := known.Load(o.Name)
			seen, ok := item.(*Object)
			return ok && seen.Holds(o.Data)
		})
	}
	testenv.Check(t, client.Delete(t.Context(), o.ID))
	testenv.Eventually(t, "it is gone", func() bool {
		_, found := known.Load(o.Name)
		return !found
	})
}

func TestAPolicysRefusalIsNoMissingPermission(t *testing.T) {
	client, o := through(t, func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "message": "admission webhook denied the request: frozen"}`)
	})
	_, err := client.Create(t.Context(), o)
	testenv.Contains(t, fmt.Sprint(err), "denied the request: frozen")
	if errors.Is(err, ErrForbidden) {
		t.Errorf("%v passes for a missing permission", err)
	}
}

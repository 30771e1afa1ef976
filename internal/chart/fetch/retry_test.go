package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func TestASilentHostIsWaitedForOnce(t *testing.T) {
	var requests atomic.Int32
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	})
	c := newClient(Config{})
	c.timing.silence = 500 * time.Millisecond
	for i := range 6 {
		address := fmt.Sprint(silent, "/", i)
		_, chartErr := c.Get(t.Context(), Ref{Chart: "web", Repository: address})
		_, gitErr := c.Git(t.Context(), TreeRef{URL: address})
		if !errors.Is(chartErr, errStalled) || !errors.Is(gitErr, errStalled) {
			t.Fatalf("got %v and %v", chartErr, gitErr)
		}
	}
	if n := requests.Load(); n > maxSilences {
		t.Errorf("the host was waited for %d times", n)
	}
	c.timing.silence = defaultTiming.silence
	wantVersion(t, c, Ref{Chart: "web", Repository: newRepository(t, chartserver.Options{}).URL}, "1.0.0")
}

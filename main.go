// Command terraform-provider-helmbridge is a Terraform provider, an Argo CD
// plugin and a command line in one binary.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/cli"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/provider"
)

// version is set when a release is linked.
var version = "dev"

// headroom is allocated and never touched, so it takes no real memory itself.
// It lets as much garbage build up between collections, where a heap of a few
// megabytes would be collected every few requests.
const headroom = 48 << 20

func main() {
	chart.ServeWorker()
	os.Exit(run())
}

func run() int {
	defer runtime.KeepAlive(make([]byte, headroom))
	renderer := chart.NewRenderer()
	defer renderer.Close()
	if len(os.Args) > 1 {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return cli.Run(ctx, version, renderer, os.Args[1:], os.Stdout, os.Stderr)
	}
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" {
		fmt.Fprintln(os.Stderr, "Without arguments this is a Terraform provider. Run it with --help for its commands.")
		return 2
	}
	silenceUnreadLogs()
	if err := provider.Serve(context.Background(), version, renderer); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// silenceUnreadLogs stops the SDK from tracing every attribute of every request
// for Terraform to parse and drop, unless the user asked for logs. Each logger
// is named, because one that only inherits its level still searches the context,
// at a cost that is quadratic in the keys of a value.
func silenceUnreadLogs() {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TF_LOG") && value != "" {
			return
		}
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
		_ = os.Setenv(name, "off")
	}
}

// Command terraform-provider-helmbridge is a Terraform provider, an Argo CD
// plugin and a command line in one binary.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/cli"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/provider"
)

// version is set when a release is linked.
var version = "dev"

func main() {
	chart.ServeWorker()
	os.Exit(run())
}

func run() int {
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
	if err := provider.Serve(context.Background(), version, renderer); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Package e2e tests the built binary as users run it: under Terraform, and as Argo CD's plugin.
package e2e

import (
	"os"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, nil)) }

package testenv

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// envIsolated is set in the run that Isolated starts.
const envIsolated = "HELMBRIDGE_ARGOCD_ISOLATED"

// envBinary names the provider, already built.
const envBinary = "HELMBRIDGE_TEST_BINARY"

// IsIsolated reports whether this process was started by Isolated.
func IsIsolated() bool { return os.Getenv(envIsolated) != "" }

// Isolated prepares another run of this program, in a network namespace with only loopback.
// Argo CD needs that, because its controller listens on every address.
func Isolated(ctx context.Context, args ...string) *exec.Cmd {
	unshare := []string{"--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	withLoopback := []string{"sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0]}
	cmd := exec.CommandContext(ctx, "unshare", slices.Concat(unshare, withLoopback, args)...)
	cmd.Env = slices.Concat(startEnvironment, []string{envIsolated + "=1", EnvKubeconfig + "="})
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd
}

// RerunIsolated runs this test, with the selected subtests, through Isolated. It reports false inside that run.
func RerunIsolated(t *testing.T) bool {
	if IsIsolated() {
		return false
	}
	args := []string{"-test.v"}
	pattern := "^" + t.Name() + "$"
	for _, arg := range os.Args[1:] {
		if _, subtests, found := strings.Cut(arg, "/"); found && strings.HasPrefix(arg, "-test.run=") {
			pattern += "/" + subtests
		} else if strings.HasPrefix(arg, "-test.timeout=") {
			args = append(args, arg)
		}
	}
	// Much of such a test's time is spent waiting, so two run side by side.
	t.Parallel()
	run := Isolated(t.Context(), append(args, "-test.run="+pattern)...)
	run.Env = append(run.Env, envBinary+"="+SharedInstallation(t).Binary)
	var output bytes.Buffer
	run.Stdout = &output
	run.Stderr = &output
	err := run.Run()
	t.Log("\n" + output.String())
	Check(t, err)
	return true
}

func checkOnlyLoopback() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s is up, but only loopback may be; start this run through Isolated", link.Name)
		}
	}
	return nil
}

package testenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// EnvTerraform selects the program to test under: terraform by default, or tofu.
const EnvTerraform = "HELMBRIDGE_TEST_TERRAFORM"

// RequiredProviders is the block that a configuration needs to find the provider.
const RequiredProviders = `terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}
`

// Terraform returns the path of the program to test under.
func Terraform() (string, error) { return exec.LookPath(cmp.Or(os.Getenv(EnvTerraform), "terraform")) }

// OpenTofu reports whether that program is OpenTofu.
func OpenTofu() bool { return strings.HasPrefix(filepath.Base(os.Getenv(EnvTerraform)), "tofu") }

// Root returns the top of the checkout, given a working directory inside it.
func Root() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// startEnvironment keeps Go's caches in reach after Main has moved HOME.
var startEnvironment = os.Environ()

// Installation is the built provider, and a CLI configuration under which
// `terraform init` finds it, and the peers in .tools, without a network.
type Installation struct{ Binary, CLIConfig string }

// Install builds the provider into dir.
func Install(dir string) (*Installation, error) {
	folder := func(registry string) string {
		return filepath.Join(dir, "mirror", registry, "helmbridge/helmbridge/0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
	}
	const name = "terraform-provider-helmbridge_v0.0.1"
	registry := "registry.terraform.io"
	if OpenTofu() {
		registry = "registry.opentofu.org"
	}
	i := &Installation{Binary: filepath.Join(folder(registry), name), CLIConfig: filepath.Join(dir, "terraformrc")}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", i.Binary, ".")
	// Linking takes as long as a short test, so a run that RerunIsolated started takes its parent's binary.
	if built := os.Getenv(envBinary); built != "" {
		build = exec.Command("install", "-D", built, i.Binary)
	}
	build.Dir, build.Env = Root(), startEnvironment
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return i, WriteCLIConfig(i.CLIConfig, filepath.Join(dir, "mirror"))
}

// WriteCLIConfig writes a CLI configuration that installs providers only from mirrors and .tools.
func WriteCLIConfig(path string, mirrors ...string) error {
	config := "disable_checkpoint = true\nprovider_installation {\n"
	for _, mirror := range append(mirrors, filepath.Join(Root(), ".tools", "providers")) {
		if _, err := os.Stat(mirror); err == nil {
			config += fmt.Sprintf("  filesystem_mirror { path = %q }\n", mirror)
		}
	}
	return os.WriteFile(path, []byte(config+"}\n"), 0o600)
}

// Workspace is a Terraform working directory. It inherits nothing from the environment but PATH.
type Workspace struct {
	// Dir, Home and Temp are siblings.
	Dir, Home, Temp string
	// Env is the whole environment; a later entry wins.
	Env []string
}

// NewWorkspace makes a workspace in dir.
func (i *Installation) NewWorkspace(dir string) (*Workspace, error) {
	w := &Workspace{Dir: filepath.Join(dir, "work"), Home: filepath.Join(dir, "home"), Temp: filepath.Join(dir, "tmp")}
	w.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "TMPDIR=" + w.Temp,
		"TF_CLI_CONFIG_FILE=" + i.CLIConfig, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
	}
	return w, cmp.Or(os.MkdirAll(w.Dir, 0o700), os.MkdirAll(w.Home, 0o700), os.MkdirAll(w.Temp, 0o700))
}

// Command prepares a run of Terraform.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	program, err := Terraform()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Err = w.Dir, w.Env, err
	return cmd
}

// Run runs Terraform and returns all that it printed, which an error holds too.
func (w *Workspace) Run(ctx context.Context, args ...string) (string, error) {
	output, err := w.Command(ctx, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("terraform %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

package testenv

import (
	"os"
	"strings"
	"testing"
)

// Project is a Workspace that ends its test when Terraform does not do as expected.
type Project struct {
	*Workspace
	t testing.TB
}

// NewProject initialises a workspace that requires the provider.
func NewProject(t testing.TB) *Project {
	t.Helper()
	// The provider's socket goes into the temp folder, and t.TempDir is too long for that.
	dir := Must(os.MkdirTemp("", "hb"))(t)
	t.Cleanup(func() { os.RemoveAll(dir) })
	p := &Project{Must(SharedInstallation(t).NewWorkspace(dir))(t), t}
	p.Write("versions.tf", RequiredProviders)
	p.OK("init")
	return p
}

// Write writes a file of the configuration.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	WriteFiles(p.t, p.Dir, map[string]string{name: content})
}

// OK runs Terraform, which must succeed, and returns what it printed.
func (p *Project) OK(args ...string) string {
	p.t.Helper()
	return Must(p.Run(p.t.Context(), args...))(p.t)
}

// Fails runs Terraform, which must report an error, and returns what it printed.
func (p *Project) Fails(args ...string) string {
	p.t.Helper()
	output, err := p.Run(p.t.Context(), args...)
	if err == nil || !strings.Contains(output, "Error: ") {
		p.t.Fatalf("terraform %v reported no error (%v):\n%s", args, err, output)
	}
	return output
}

// Apply applies main as main.tf.
func (p *Project) Apply(main string) string {
	p.t.Helper()
	p.Write("main.tf", main)
	return p.OK("apply", "-auto-approve")
}

// Converged ends the test unless the plan is empty.
func (p *Project) Converged() {
	p.t.Helper()
	p.OK("plan", "-detailed-exitcode")
}

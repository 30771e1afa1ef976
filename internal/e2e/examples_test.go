package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

var examplesDir = filepath.Join(testenv.Root(), "examples")

// copyExample makes an example the whole configuration of p.
func copyExample(t *testing.T, p *testenv.Project, dir string) {
	t.Helper()
	for _, file := range testenv.Must(filepath.Glob(filepath.Join(p.Dir, "*.tf")))(t) {
		testenv.Check(t, os.Remove(file))
	}
	testenv.Check(t, os.CopyFS(p.Dir, os.DirFS(dir)))
}

func TestExamplesAreValid(t *testing.T) {
	t.Parallel()
	files := append(testenv.Must(filepath.Glob(examplesDir+"/*/*.tf"))(t), testenv.Must(filepath.Glob(examplesDir+"/*/helmbridge_*/*.tf"))(t)...)
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		// An import block is no configuration by itself.
		if strings.HasPrefix(filepath.Base(file), "import") {
			continue
		}
		t.Run(strings.TrimPrefix(file, examplesDir+"/"), func(t *testing.T) {
			t.Parallel()
			p := testenv.NewProject(t)
			copyExample(t, p, filepath.Dir(file))
			imports, _ := filepath.Glob(filepath.Join(p.Dir, "import*.tf"))
			if testenv.OpenTofu() && len(imports) > 0 { // it has no import by identity
				testenv.Check(t, os.Remove(imports[0]))
			}
			if !strings.Contains(string(testenv.Must(os.ReadFile(file))(t)), "required_providers") {
				p.Write("versions.tf", testenv.RequiredProviders)
			}
			p.OK("validate")
		})
	}
}

func TestExamplesApply(t *testing.T) {
	t.Parallel()
	key := filepath.Join(examplesDir, "demo/demo.key")
	for _, name := range []string{"demo", "sops-file"} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			copyExample(t, s.Project, filepath.Join(examplesDir, name))
			s.Env = append(s.Env, "TF_VAR_namespace="+s.namespace, "SOPS_AGE_KEY_FILE="+key, "TF_VAR_age_key="+string(testenv.Must(os.ReadFile(key))(t)))
			s.OK("apply", "-auto-approve")
			testenv.Contains(t, string(s.secret("shop-api").Data["values.yaml"]), "password: not-a-real-password")
			s.Converged()
		})
	}
}

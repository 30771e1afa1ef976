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
	if main, err := os.ReadFile(filepath.Join(dir, "main.tf")); err == nil {
		p.Write("main.tf", withServerModule(t, p, string(main)))
	}
}

// withServerModule points an example at this checkout's module. Terraform would copy a module whose path is absolute, without the chart beside it.
func withServerModule(t *testing.T, p *testenv.Project, main string) string {
	t.Helper()
	dir := testenv.Must(filepath.EvalSymlinks(p.Dir))(t)
	return strings.ReplaceAll(main, "../../modules/server", testenv.Must(filepath.Rel(dir, filepath.Join(testenv.Root(), "modules/server")))(t))
}

func TestExamplesAreValid(t *testing.T) {
	t.Parallel()
	var files []string
	for _, pattern := range []string{"/*/*.tf", "/*/helmbridge_*/*.tf", "/functions/*/*.tf"} {
		files = append(files, testenv.Must(filepath.Glob(examplesDir+pattern))(t)...)
	}
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		// An import or moved block is no configuration by itself.
		if name := filepath.Base(file); strings.HasPrefix(name, "import") || name == "moved.tf" {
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
			p.OK("init") // some need hashicorp/helm too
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

func TestExistingSecretExample(t *testing.T) {
	s := newStage(t)
	provider := string(testenv.Must(os.ReadFile(filepath.Join(s.Dir, "provider.tf")))(t))
	copyExample(t, s.Project, filepath.Join(examplesDir, "existing-secret"))
	testenv.Contains(t, s.OK("test"), "1 passed, 0 failed")

	s.Write("provider.tf", provider)
	publish := func(password string) string {
		s.OK("apply", "-auto-approve", "-var=namespace="+s.namespace, "-var=password="+password)
		return s.configMap("shop-infra").Data["values.yaml"]
	}
	first := publish("one")
	if same, rotated := publish("one"), publish("two"); same != first || rotated == first {
		t.Errorf("the values must change with the password alone, but were:\n%s\n%s\n%s", first, same, rotated)
	}
}

// TestRotationInTheManual has a second Secret in the database's place, which takes its password by the same rule.
func TestRotationInTheManual(t *testing.T) {
	s := newStage(t)
	main := strings.NewReplacer(
		`resource "aws_db_instance" "shop" {`, `resource "helmbridge_secret" "shop" {`, "aws_db_instance.shop", "helmbridge_secret.shop",
		"# …", `name = "database"`, "password_wo_version", "data_wo_revision", `namespace        = "shop"`, "",
		"password_wo         = ephemeral.random_password.database.result", "data_wo = { password = ephemeral.random_password.database.result }",
	).Replace(testenv.GuideCode(t, "secrets", "Rotate a generated password", "terraform"))
	s.Write("main.tf", main)
	s.OK("init")
	apply := func(main string) string {
		s.Write("main.tf", main)
		s.OK("plan", "-out=plan")
		s.OK("apply", "plan")
		s.Converged()
		password := string(s.secret("shop-database").Data["password"])
		if password == "" || password != string(s.secret("database").Data["password"]) {
			t.Error("the workload and the database have different passwords")
		}
		if strings.Contains(s.OK("state", "pull"), password) {
			t.Error("the state holds the password")
		}
		return password
	}
	first := apply(main)
	if same, rotated := apply(main), apply(strings.Replace(main, "rotation = 1", "rotation = 2", 1)); same != first || rotated == first {
		t.Error("the password must change with the number alone")
	}
}

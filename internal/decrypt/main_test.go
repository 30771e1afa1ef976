package decrypt

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	dbPlain = `db:
    port: 5432
    tls: true
    hosts:
        - a
        - b
    gone: null
    password: CANARY-sops-7f3a9c
`
	tokenPlain = "token: CANARY-token\n"

	roleVariable = "DECRYPT_TEST_ROLE"
)

// TestMain hides the developer's keys and credentials from the tests. The binary
// also plays the external programs, so that none has to be installed.
func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(play(role))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"SOPS_", "VAULT_", "AWS_", "AZURE_", "MSAL_", "GOOGLE_", "HTTP_PROXY", "HTTPS_PROXY"} {
			if strings.HasPrefix(strings.ToUpper(name), prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	os.Exit(m.Run())
}

func play(role string) int {
	switch verb, argument, _ := strings.Cut(role, " "); verb {
	case "print-key":
		key, err := os.ReadFile(argument)
		if err != nil || os.Getenv("SOPS_AGE_RECIPIENT") == "" {
			return 1
		}
		fmt.Print(string(key))
	case "gpg":
		key, _ := os.ReadFile(argument)
		message, _ := io.ReadAll(os.Stdin)
		share, err := parsePGPKeys(string(key), "").decrypt(string(message))
		if err != nil {
			fmt.Fprintf(os.Stderr, "gpg: run with %s\ngpg: decryption failed: No secret key\n", os.Args[1:])
			return 2
		}
		fmt.Print(string(share))
	case "fail":
		fmt.Println("CANARY-stdout")
		fmt.Fprintln(os.Stderr, "CANARY-stderr")
		return 3
	case "stall":
		time.Sleep(time.Minute)
	}
	return 0
}

// emptyHome points every default location of a key or a credential at a new folder.
func emptyHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "XDG_CONFIG_HOME", "GNUPGHOME"} {
		t.Setenv(name, home)
	}
	return home
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantPlain(t *testing.T, d *Decryptor, file, want string) {
	t.Helper()
	plain, err := d.SOPS(t.Context(), "values.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	if string(plain.Text) != want {
		t.Errorf("plaintext = %q, want %q", plain.Text, want)
	}
}

// wantRefusal also checks that nothing secret comes back, as a result or in the error.
func wantRefusal(t *testing.T, d *Decryptor, file string, reasons ...string) {
	t.Helper()
	plain, err := d.SOPS(t.Context(), "values.yaml", []byte(file))
	if plain.Text != nil || plain.Dotenv != nil {
		t.Errorf("got a result: %q", plain)
	}
	wantError(t, err, reasons...)
	for word := range strings.FieldsSeq(d.config.AgeKey + " " + d.config.PGPKey) {
		if len(word) > 40 && !strings.HasPrefix(word, "age1") && strings.Contains(err.Error(), word[20:40]) {
			t.Errorf("the error quotes a key: %v", err)
		}
	}
}

func wantError(t *testing.T, err error, reasons ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", reasons)
	}
	for _, reason := range reasons {
		if !strings.Contains(err.Error(), reason) {
			t.Errorf("the error lacks %q:\n%v", reason, err)
		}
	}
	if strings.Contains(err.Error(), "CANARY") || strings.Contains(err.Error(), "ENC[") {
		t.Errorf("the error quotes a secret or a line of the file:\n%v", err)
	}
}

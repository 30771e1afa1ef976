package decrypt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func indented(text string) string { return "\t  " + strings.ReplaceAll(text, "\n", "\n\t  ") }

func identityOf(t *testing.T, file string) string {
	t.Helper()
	words := strings.Fields(fixture(t, file))
	return words[len(words)-1]
}

func TestAgeKeys(t *testing.T) {
	age1, age2 := fixture(t, "age1.key"), fixture(t, "age2.key")
	for name, key := range map[string]string{
		"second of two":        age2 + age1,
		"indented, CRLF, BOM":  "\ufeff" + crlf(indented(age1)),
		"on one line":          identityOf(t, "age2.key") + " " + identityOf(t, "age1.key") + " # production",
		"after an SSH key":     fixture(t, "ssh-rsa.key") + age1,
		"beside unusable keys": "AGE-PLUGIN-TEST-1QQQ\n" + fixture(t, "ssh-locked.key") + age1,
	} {
		t.Run(name, func(t *testing.T) { wantPlain(t, New(Config{AgeKey: key}), fixture(t, "age.yaml"), dbPlain) })
	}
	for _, name := range []string{"ssh-ed25519.key", "ssh-rsa.key"} {
		t.Run(name, func(t *testing.T) {
			wantPlain(t, New(Config{AgeKey: age1 + crlf(indented(fixture(t, name)))}), fixture(t, "ssh.yaml"), tokenPlain)
		})
	}
}

func TestAgeKeyFaults(t *testing.T) {
	for name, c := range map[string]struct{ key, reason string }{
		"none":          {"", "no age key is configured"},
		"wrong":         {fixture(t, "age2.key"), "the configured age key does not match"},
		"comments only": {"# nothing\n", "holds no key"},
		"mistyped":      {"\n" + identityOf(t, "age1.key") + "Q", "line 2 of the configured age key is not a valid age identity"},
		"public":        {"age1qqqq", "is a public key"},
		"plugin":        {"AGE-PLUGIN-TEST-1CANARY", "needs an age plugin"},
		"locked SSH":    {fixture(t, "ssh-locked.key"), "protected by a passphrase"},
		"locked age":    {"-----BEGIN AGE ENCRYPTED FILE-----\nCANARY\n-----END AGE ENCRYPTED FILE-----", "protected by a passphrase"},
		"locked binary": {"age-encryption.org/v1\n-> scrypt CANARY 18\n", "protected by a passphrase"},
		"truncated SSH": {fixture(t, "ssh-rsa.key")[:300], "not a valid Ed25519 or RSA private key"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, New(Config{AgeKey: c.key}), fixture(t, "age.yaml"), "\n  age age1", c.reason)
		})
	}
}

func useKeyCommand(t *testing.T, variable, role string) {
	t.Helper()
	t.Setenv(variable, "'"+os.Args[0]+"' CANARY-argument")
	t.Setenv(roleVariable, role)
}

func TestAmbientAgeKeys(t *testing.T) {
	const age, ssh = "age1.key", "ssh-ed25519.key"
	for place, key := range map[string]string{
		"SOPS_AGE_KEY":                  age,
		"SOPS_AGE_KEY_FILE":             age,
		"SOPS_AGE_KEY_CMD":              age,
		"sops/age/keys.txt":             age,
		"SOPS_AGE_SSH_PRIVATE_KEY_FILE": ssh,
		"SOPS_AGE_SSH_PRIVATE_KEY_CMD":  ssh,
		".ssh/id_ed25519":               ssh,
		".ssh/id_rsa":                   "ssh-rsa.key",
	} {
		t.Run(place, func(t *testing.T) {
			home := emptyHome(t)
			file, want := fixture(t, "ssh.yaml"), tokenPlain
			if key == age {
				file, want = fixture(t, "age.yaml"), dbPlain
			}
			ambient := New(Config{AmbientKeys: true})
			wantRefusal(t, ambient, file, "there is none in SOPS_AGE_KEY")

			switch path := filepath.Join("testdata", key); {
			case strings.HasSuffix(place, "_KEY"):
				t.Setenv(place, fixture(t, key))
			case strings.HasSuffix(place, "_FILE"):
				t.Setenv(place, path)
			case strings.HasSuffix(place, "_CMD"):
				useKeyCommand(t, place, "print-key "+path)
			default:
				writeFile(t, filepath.Join(home, place), fixture(t, key))
			}
			wantPlain(t, ambient, file, want)
			wantRefusal(t, New(Config{}), file, "no age key is configured")
			wantRefusal(t, New(Config{AmbientKeys: true, AgeKey: fixture(t, "age2.key")}), file, "does not match")
			wantRefusal(t, New(Config{AmbientKeys: true, AgeKey: "# empty"}), file, "holds no key")
		})
	}
}

func TestAmbientAgeFaults(t *testing.T) {
	home := emptyHome(t)
	writeFile(t, filepath.Join(home, ".ssh", "id_ed25519"), fixture(t, "ssh-locked.key"))
	t.Setenv("SOPS_AGE_KEY", fixture(t, "age2.key"))
	t.Setenv("SOPS_AGE_KEY_FILE", "AGE-SECRET-KEY-1CANARY")
	useKeyCommand(t, "SOPS_AGE_KEY_CMD", "fail")
	wantRefusal(t, New(Config{AmbientKeys: true}), fixture(t, "ssh.yaml"), "SOPS_AGE_KEY does not match", "SOPS_AGE_KEY_FILE: ",
		"id_ed25519 is protected by a passphrase", "SOPS_AGE_KEY_CMD: the program failed (exit status 3)")
}

func TestStalledKeyCommand(t *testing.T) {
	emptyHome(t)
	useKeyCommand(t, "SOPS_AGE_KEY_CMD", "stall")
	wantRefusal(t, New(Config{AmbientKeys: true, Timeout: time.Second}), fixture(t, "age.yaml"), "timed out after 1s")
}

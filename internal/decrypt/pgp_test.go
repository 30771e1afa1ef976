package decrypt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPGPKeys(t *testing.T) {
	t.Setenv("PATH", "")
	open, locked := fixture(t, "pgp.key"), fixture(t, "pgp-locked.key")
	for name, c := range map[string]struct{ key, passphrase, file string }{
		"RSA":                   {open, "", "pgp.yaml"},
		"indented, CRLF":        {crlf(indented(open)), "", "pgp.yaml"},
		"passphrase, ECC":       {open + locked, "test-passphrase", "pgp-locked.yaml"},
		"needless passphrase":   {open, "test-passphrase", "pgp.yaml"},
		"beside a locked key":   {locked + open, "", "pgp.yaml"},
		"beside its own public": {fixture(t, "pgp.pub") + open, "", "pgp.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			wantPlain(t, New(Config{PGPKey: c.key, PGPPassphrase: c.passphrase}), fixture(t, c.file), tokenPlain)
		})
	}
}

func TestPGPKeyFaults(t *testing.T) {
	locked := fixture(t, "pgp-locked.key")
	for reason, config := range map[string]Config{
		"no PGP key is configured":                {},
		"does not match":                          {PGPKey: fixture(t, "pgp.key")},
		"a passphrase, and none is configured":    {PGPKey: locked},
		"not open with the configured passphrase": {PGPKey: locked, PGPPassphrase: "CANARY"},
		"is a public key":                         {PGPKey: fixture(t, "pgp.pub")},
		"is not armored":                          {PGPKey: "CANARY"},
		"block at line 1":                         {PGPKey: locked[:200]},
	} {
		t.Run(reason, func(t *testing.T) { wantRefusal(t, New(config), fixture(t, "pgp-locked.yaml"), "\n  PGP ", reason) })
	}
	damaged := strings.Replace(fixture(t, "pgp.yaml"), "BEGIN PGP", "CANARY", 1)
	wantRefusal(t, New(Config{PGPKey: locked}), damaged, "entry in the sops metadata is damaged")
}

func TestAmbientGPG(t *testing.T) {
	home := emptyHome(t)
	t.Setenv("SOPS_GPG_EXEC", os.Args[0])
	t.Setenv(roleVariable, "gpg testdata/pgp.key")
	file, ambient := fixture(t, "pgp.yaml"), New(Config{AmbientKeys: true})

	wantPlain(t, ambient, file, tokenPlain)
	wantRefusal(t, ambient, fixture(t, "pgp-locked.yaml"), "No secret key", "--batch --no-tty --pinentry-mode error")
	wantRefusal(t, New(Config{}), file, "no PGP key is configured")
	wantRefusal(t, New(Config{AmbientKeys: true, PGPKey: fixture(t, "pgp-locked.key")}), file, "passphrase")

	t.Setenv("SOPS_GPG_EXEC", filepath.Join(home, "missing"))
	wantRefusal(t, ambient, file, "not installed")
}

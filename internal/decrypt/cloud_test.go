package decrypt

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/getsops/sops/v3/azkv"
	"github.com/getsops/sops/v3/hckms"
	"github.com/getsops/sops/v3/kms"
)

func wantUntouched(t *testing.T, f *fake) {
	t.Helper()
	if n := f.requests.Load(); n != 0 {
		t.Errorf("the server got %d requests, want none", n)
	}
}

func TestCloudBackends(t *testing.T) {
	for label, c := range map[string]struct {
		start  func(*testing.T) *fake
		denied string
	}{
		"AWS KMS":         {fakeAWS, "AccessDeniedException"},
		"GCP KMS":         {fakeGCP, "PermissionDenied"},
		"Azure Key Vault": {fakeAzure, "403 Forbidden"},
		"Vault":           {fakeVault, "403: permission denied for [redacted]"},
	} {
		t.Run(label, func(t *testing.T) {
			f := c.start(t)
			file, line := fileFor(t, f.key), "\n  "+label+" "

			anonymous := Config{VaultAddresses: []string{f.URL}, AzureVaultURLs: []string{azureVault}}
			wantRefusal(t, f.decryptor(anonymous), file, line, ": no ", " configured")
			wantUntouched(t, f)

			wantPlain(t, f.decryptor(f.config(goodSecret)), file, dbPlain)
			wantRefusal(t, f.decryptor(f.config(badSecret)), file, line, c.denied)

			f.stalled.Store(true)
			config := f.config(goodSecret)
			config.Timeout = time.Second
			_, err := f.decryptor(config).SOPS(t.Context(), "", []byte(file))
			wantError(t, err, line, "timed out after 1s")
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want context.DeadlineExceeded", err)
			}
		})
	}
}

func TestStalledKeyDoesNotBlockTheNext(t *testing.T) {
	stalled, working := fakeVault(t), fakeVault(t)
	stalled.stalled.Store(true)
	d := New(Config{VaultToken: goodSecret, VaultAddresses: []string{stalled.URL, working.URL}})
	wantPlain(t, d, fileFor(t, stalled.key, working.key), dbPlain)
	if stalled.requests.Load() == 0 {
		t.Error("the stalled key was not tried first")
	}
}

func TestLocalKeysComeFirst(t *testing.T) {
	f := fakeVault(t)
	_, ageKey := parsedAgeFile(t)
	file, config := fileFor(t, f.key, ageKey), f.config(badSecret)

	config.AgeKey = fixture(t, "age1.key")
	wantPlain(t, New(config), file, dbPlain)
	wantUntouched(t, f)

	config.AgeKey = fixture(t, "age2.key")
	wantRefusal(t, New(config), file, "does not match\n  Vault "+f.URL, "permission denied")
}

func TestPartialCredentials(t *testing.T) {
	aws, azure := fakeAWS(t), fakeAzure(t)
	wantRefusal(t, New(Config{AWSAccessKeyID: "AKIDTEST"}), fileFor(t, aws.key), "need both")
	wantRefusal(t, azure.decryptor(azure.config("")), fileFor(t, azure.key), "need a tenant ID, a client ID and a client secret")
	wantUntouched(t, aws)
	wantUntouched(t, azure)
}

func TestUnsupportedBackend(t *testing.T) {
	wantRefusal(t, New(Config{}), fileFor(t, &hckms.MasterKey{KeyID: "region:id"}), "hckms region:id: this kind of key is not supported")
}

func TestAWSRegionCannotNameAHost(t *testing.T) {
	f := fakeAWS(t)
	key := &kms.MasterKey{Arn: "arn:aws:kms:other.test/:111122223333:alias/shop", EncryptedKey: wrappedBase64}
	wantRefusal(t, New(f.config(goodSecret)), fileFor(t, key), "not the ARN of a KMS key")
	wantUntouched(t, f)
}

func TestGCPServiceAccount(t *testing.T) {
	f := fakeGCP(t)
	account := func(privateKey string) *Decryptor {
		text, err := json.Marshal(object{"type": "service_account", "client_email": gcpAccount, "private_key": privateKey, "token_uri": f.URL})
		if err != nil {
			t.Fatal(err)
		}
		return f.decryptor(Config{GCPCredentials: string(text)})
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	file := fileFor(t, f.key)
	wantPlain(t, account(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))), file, dbPlain)
	wantRefusal(t, account("CANARY"), file, "private key")
	wantRefusal(t, f.decryptor(Config{GCPCredentials: "CANARY.json"}), file, "not its path")
}

func TestAzureAllowList(t *testing.T) {
	f := fakeAzure(t)
	config := f.config(goodSecret)
	for _, url := range []string{"https://other.vault.test", azureVault + ".other.test"} {
		key := &azkv.MasterKey{VaultURL: url, Name: "shop", Version: "v1", EncryptedKey: wrappedBase64}
		wantRefusal(t, f.decryptor(config), fileFor(t, key), url, "not among the allowed Azure vault URLs")
	}
	config.AzureVaultURLs = nil
	wantRefusal(t, f.decryptor(config), fileFor(t, f.key), "not among the allowed")
	wantUntouched(t, f)

	f.redirect.Store(new("https://other.vault.test"))
	wantRefusal(t, f.decryptor(f.config(goodSecret)), fileFor(t, f.key), "redirected to https://other.vault.test")
}

func TestVaultAllowList(t *testing.T) {
	listed, other := fakeVault(t), fakeVault(t)
	t.Setenv("VAULT_ADDR", other.URL)
	d := New(listed.config(goodSecret))
	wantRefusal(t, d, fileFor(t, other.key), other.URL, "not among the allowed Vault addresses")
	wantRefusal(t, New(Config{VaultToken: goodSecret}), fileFor(t, listed.key), "not among the allowed")

	escaping := vaultKey(listed.URL)
	escaping.KeyName = "../../../sys/seal"
	wantRefusal(t, d, fileFor(t, escaping), "entry in the sops metadata is damaged")
	escaping.KeyName, escaping.EnginePath = "shop", "transit/.."
	wantRefusal(t, d, fileFor(t, escaping), "entry in the sops metadata is damaged")
	wantUntouched(t, listed)

	wantPlain(t, d, fileFor(t, vaultKey(listed.URL+"/")), dbPlain)

	listed.redirect.Store(&other.URL)
	wantRefusal(t, d, fileFor(t, listed.key), "redirected to "+other.URL)
	wantUntouched(t, other)

	// A standby node redirects to the active one.
	wantPlain(t, New(Config{VaultToken: goodSecret, VaultAddresses: []string{listed.URL, other.URL}}), fileFor(t, listed.key), dbPlain)
}

func TestAmbientVault(t *testing.T) {
	f := fakeVault(t)
	file, ambient := fileFor(t, f.key), New(Config{AmbientCloud: true})
	wantRefusal(t, ambient, file, "not among the allowed")
	t.Setenv("VAULT_ADDR", f.URL)
	wantRefusal(t, ambient, file, "no Vault token")

	writeFile(t, filepath.Join(emptyHome(t), ".vault-token"), goodSecret+"\n")
	wantPlain(t, ambient, file, dbPlain)
	t.Setenv("VAULT_TOKEN", badSecret)
	wantRefusal(t, ambient, file, "permission denied")

	t.Setenv("VAULT_TOKEN", goodSecret)
	wantRefusal(t, New(f.config("")), file, "no Vault token")
	wantRefusal(t, New(Config{AmbientCloud: true, VaultToken: badSecret}), file, "permission denied")
}

func TestAddressMatching(t *testing.T) {
	list := newAllowList([]string{"", "https://Vault.test:443/", "http://proxy.test:8200/vault"})
	for address, want := range map[string]bool{
		"https://vault.test":              true,
		"HTTPS://VAULT.TEST:443/":         true,
		"http://proxy.test:8200/vault/":   true,
		"":                                false,
		"vault.test":                      false,
		"http://vault.test":               false,
		"https://vault.test:8200":         false,
		"https://vault.test.other.test":   false,
		"https://vault.test@other.test":   false,
		"https://user@vault.test":         false,
		"https://vault.test/v1/sys":       false,
		"https://vault.test?x":            false,
		"http://proxy.test:8200":          false,
		"http://proxy.test:8200/vault/..": false,
	} {
		if _, got := list.find(address); got != want {
			t.Errorf("%q allowed = %t, want %t", address, got, want)
		}
	}
}

func TestVaultAgent(t *testing.T) {
	vault, agent := fakeVault(t), fakeVault(t)
	t.Setenv("VAULT_ADDR", vault.URL)
	t.Setenv("VAULT_AGENT_ADDR", agent.URL)
	file, ambient := fileFor(t, vault.key), New(Config{AmbientCloud: true})
	wantRefusal(t, New(vault.config(goodSecret)), file, "not an allowed address")
	wantRefusal(t, ambient, fileFor(t, vaultKey(agent.URL+"/other")), "not among the allowed")
	wantUntouched(t, agent)

	// An agent can add a token of its own, so it is asked without one too.
	emptyHome(t)
	wantRefusal(t, ambient, file, "permission denied")
	t.Setenv("VAULT_TOKEN", goodSecret)
	wantPlain(t, ambient, file, dbPlain)
	wantUntouched(t, vault)
}

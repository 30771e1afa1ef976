package decrypt

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/kms/apiv1/kmspb"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/azkv"
	"github.com/getsops/sops/v3/gcpkms"
	"github.com/getsops/sops/v3/hcvault"
	"github.com/getsops/sops/v3/keys"
	"github.com/getsops/sops/v3/kms"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	goodSecret = "CANARY-good"
	badSecret  = "CANARY-bad"
	// wrapped is what the fakes take as the encrypted data key. Its base64 needs no padding.
	wrapped       = "wrappedby"
	wrappedBase64 = "d3JhcHBlZGJ5"
)

// fake is a key service on loopback that hands out the data key of age.yaml to goodSecret.
type fake struct {
	*httptest.Server
	key      keys.MasterKey
	config   func(secret string) Config
	connect  func(*Decryptor)
	requests atomic.Int32
	stalled  atomic.Bool
	redirect atomic.Pointer[string]
}

func (f *fake) decryptor(config Config) *Decryptor {
	d := New(config)
	if f.connect != nil {
		f.connect(d)
	}
	return d
}

func newFake(t *testing.T, start func(*httptest.Server), handler http.HandlerFunc) *fake {
	t.Helper()
	emptyHome(t)
	f := &fake{}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		switch target := f.redirect.Load(); {
		case f.stalled.Load():
			<-t.Context().Done()
		case target != nil && strings.Contains(r.URL.Path, "decrypt"):
			http.Redirect(w, r, *target+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			handler(w, r)
		}
	}))
	f.EnableHTTP2 = true
	start(f.Server)
	t.Cleanup(f.Close)
	return f
}

func parsedAgeFile(t *testing.T) (sopsFile, *age.MasterKey) {
	t.Helper()
	file, err := parseSOPS("age.yaml", []byte(fixture(t, "age.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	key, ok := file.tree.Metadata.KeyGroups[0][0].(*age.MasterKey)
	if !ok {
		t.Fatal("age.yaml has no age key")
	}
	return file, key
}

func fixtureDataKey(t *testing.T) []byte {
	t.Helper()
	_, key := parsedAgeFile(t)
	dataKey, err := withAge1(t).unwrapAge(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	return dataKey
}

// fileFor returns age.yaml as sops writes it for other master keys.
func fileFor(t *testing.T, group ...keys.MasterKey) string {
	t.Helper()
	file, _ := parsedAgeFile(t)
	file.tree.Metadata.KeyGroups = []sops.KeyGroup{group}
	text, err := file.store.EmitEncryptedFile(file.tree)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type object = map[string]any

func answer(w http.ResponseWriter, code int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func bodyHas(r *http.Request, parts ...string) bool {
	body, _ := io.ReadAll(r.Body)
	for _, part := range parts {
		if !strings.Contains(string(body), part) {
			return false
		}
	}
	return true
}

func fakeVault(t *testing.T) *fake {
	dataKey := fixtureDataKey(t)
	f := newFake(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Vault-Token")
		if token != goodSecret || r.URL.Path != "/v1/team/transit/decrypt/shop" || !bodyHas(r, wrapped) {
			answer(w, http.StatusForbidden, object{"errors": []string{"permission denied\n\tfor " + token}})
			return
		}
		answer(w, http.StatusOK, object{"data": object{"plaintext": dataKey}})
	})
	f.key = vaultKey(f.URL)
	f.config = func(secret string) Config { return Config{VaultToken: secret, VaultAddresses: []string{f.URL}} }
	return f
}

func vaultKey(address string) *hcvault.MasterKey {
	return &hcvault.MasterKey{VaultAddress: address, EnginePath: "team/transit", KeyName: "shop", EncryptedKey: wrapped}
}

func fakeAWS(t *testing.T) *fake {
	dataKey := fixtureDataKey(t)
	f := newFake(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Security-Token") != goodSecret || !strings.Contains(r.Header.Get("Authorization"), "Credential=AKIDTEST/") ||
			!bodyHas(r, wrappedBase64, `"app":"shop"`) {
			answer(w, http.StatusBadRequest, object{"__type": "AccessDeniedException", "message": "permission denied"})
			return
		}
		answer(w, http.StatusOK, object{"Plaintext": dataKey})
	})
	t.Setenv("AWS_ENDPOINT_URL", f.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	f.key = &kms.MasterKey{
		Arn: "arn:aws:kms:eu-west-1:111122223333:alias/shop", AwsProfile: "absent-here",
		EncryptionContext: map[string]*string{"app": new("shop")}, EncryptedKey: wrappedBase64,
	}
	f.config = func(secret string) Config {
		return Config{AWSAccessKeyID: "AKIDTEST", AWSSecretAccessKey: "CANARY-aws", AWSSessionToken: secret}
	}
	return f
}

const gcpAccount = "shop@project.test"

type gcpService struct {
	kmspb.UnimplementedKeyManagementServiceServer
	dataKey []byte
}

func (s *gcpService) Decrypt(ctx context.Context, request *kmspb.DecryptRequest) (*kmspb.DecryptResponse, error) {
	token := strings.TrimPrefix(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""), "Bearer ")
	// A service account signs a token of its own.
	var claims []byte
	if parts := strings.Split(token, "."); len(parts) == 3 {
		claims, _ = base64.RawURLEncoding.DecodeString(parts[1])
	}
	if token != goodSecret && !strings.Contains(string(claims), gcpAccount) || string(request.GetCiphertext()) != wrapped {
		return nil, status.Error(codes.PermissionDenied, "permission denied for "+token)
	}
	return &kmspb.DecryptResponse{Plaintext: s.dataKey}, nil
}

func fakeGCP(t *testing.T) *fake {
	service := grpc.NewServer()
	kmspb.RegisterKeyManagementServiceServer(service, &gcpService{dataKey: fixtureDataKey(t)})
	f := newFake(t, (*httptest.Server).StartTLS, service.ServeHTTP)
	t.Setenv("GCE_METADATA_HOST", f.Listener.Addr().String())
	roots := x509.NewCertPool()
	roots.AddCert(f.Certificate())
	f.key = &gcpkms.MasterKey{ResourceID: "projects/p/locations/global/keyRings/r/cryptoKeys/shop", EncryptedKey: wrappedBase64}
	f.config = func(secret string) Config { return Config{GCPAccessToken: secret} }
	f.connect = func(d *Decryptor) {
		d.gcpOptions = []option.ClientOption{
			option.WithEndpoint(f.Listener.Addr().String()),
			option.WithGRPCDialOption(grpc.WithTransportCredentials(credentials.NewClientTLSFromCert(roots, ""))),
		}
	}
	return f
}

const azureVault = "https://shop.vault.test"

// fakeAzure is the vault and the sign-in service: every request goes to it, whatever the host.
func fakeAzure(t *testing.T) *fake {
	const authority = "https://login.test/adfs" // This tenant needs no instance discovery.
	dataKey := fixtureDataKey(t)
	f := newFake(t, (*httptest.Server).StartTLS, func(w http.ResponseWriter, r *http.Request) {
		switch bearer := r.Header.Get("Authorization"); {
		case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
			answer(w, http.StatusOK, object{"issuer": authority, "authorization_endpoint": authority + "/authorize", "token_endpoint": authority + "/token"})
		case strings.HasSuffix(r.URL.Path, "/token"):
			answer(w, http.StatusOK, object{"access_token": "for-" + r.PostFormValue("client_secret"), "expires_in": 3600})
		case bearer == "":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer authorization=%q, resource="https://vault.test"`, authority))
			w.WriteHeader(http.StatusUnauthorized)
		case bearer != "Bearer for-"+goodSecret || r.URL.Path != "/keys/shop/v1/decrypt" || !bodyHas(r, wrappedBase64):
			answer(w, http.StatusForbidden, object{"error": object{"code": "Forbidden", "message": "not for " + bearer}})
		default:
			answer(w, http.StatusOK, object{"value": base64.RawURLEncoding.EncodeToString(dataKey)})
		}
	})
	t.Setenv("AZURE_AUTHORITY_HOST", "https://login.test")
	f.key = &azkv.MasterKey{VaultURL: azureVault, Name: "shop", Version: "v1", EncryptedKey: wrappedBase64}
	f.config = func(secret string) Config {
		return Config{AzureTenantID: "adfs", AzureClientID: "client", AzureClientSecret: secret, AzureVaultURLs: []string{azureVault}}
	}
	f.connect = func(d *Decryptor) {
		d.azureTransport = roundTripFunc(func(r *http.Request) (*http.Response, error) {
			local := r.Clone(r.Context())
			local.URL.Host = f.Listener.Addr().String()
			return f.Client().Transport.RoundTrip(local)
		})
	}
	return f
}

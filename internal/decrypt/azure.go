package decrypt

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"
	"github.com/getsops/sops/v3/azkv"
)

func (d *Decryptor) unwrapAzure(ctx context.Context, key *azkv.MasterKey) ([]byte, error) {
	allowed := newAllowList(d.config.AzureVaultURLs)
	address, ok := allowed.find(key.VaultURL)
	if !ok {
		return nil, errors.New("the file names a vault that is not among the allowed Azure vault URLs; add it there if you trust it")
	}
	if !isPathSegment(key.Name) || key.Version != "" && !isPathSegment(key.Version) {
		return nil, errDamagedEntry
	}
	key.VaultURL = address

	switch c := d.config; {
	case c.AzureTenantID != "" && c.AzureClientID != "" && c.AzureClientSecret != "":
		credential, err := azidentity.NewClientSecretCredential(c.AzureTenantID, c.AzureClientID, c.AzureClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: azcore.ClientOptions{Transport: &http.Client{Transport: d.azureTransport}}})
		if err != nil {
			return nil, fmt.Errorf("the configured Azure credentials are not valid: %w", err)
		}
		azkv.NewTokenCredential(credential).ApplyToMasterKey(key)
	case c.AzureTenantID+c.AzureClientID+c.AzureClientSecret != "":
		return nil, errors.New("the configured Azure credentials need a tenant ID, a client ID and a client secret")
	case !c.AmbientCloud:
		return nil, errors.New("no Azure credentials are configured")
	}

	share, err := allowed.confine(ctx, d.azureTransport, func(ctx context.Context, transport http.RoundTripper) ([]byte, error) {
		options := azcore.ClientOptions{Transport: &http.Client{Transport: transport}}
		azkv.NewClientOptions(&azkeys.ClientOptions{ClientOptions: options}).ApplyToMasterKey(key)
		return key.DecryptContext(ctx)
	})
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return nil, fmt.Errorf("the vault answered %d %s", answer.StatusCode, answer.ErrorCode)
	}
	return share, err
}

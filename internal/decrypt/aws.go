package decrypt

import (
	"context"
	"errors"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/getsops/sops/v3/kms"
)

// The region becomes part of a host name, and sops accepts any text there.
var kmsARN = regexp.MustCompile(`^arn:aws[\w-]*:kms:[a-z0-9-]+:\d+:(key|alias)/[\w/-]+$`)

func (d *Decryptor) unwrapAWS(ctx context.Context, key *kms.MasterKey) ([]byte, error) {
	if !kmsARN.MatchString(key.Arn) {
		return nil, errors.New("this is not the ARN of a KMS key or alias")
	}
	switch c := d.config; {
	case c.AWSAccessKeyID != "" && c.AWSSecretAccessKey != "":
		static := credentials.NewStaticCredentialsProvider(c.AWSAccessKeyID, c.AWSSecretAccessKey, c.AWSSessionToken)
		kms.NewCredentialsProvider(static).ApplyToMasterKey(key)
		key.AwsProfile = "" // It names a profile on the author's machine.
	case c.AWSAccessKeyID+c.AWSSecretAccessKey+c.AWSSessionToken != "":
		return nil, errors.New("the configured AWS credentials need both an access key ID and a secret access key")
	case !c.AmbientCloud:
		return nil, errors.New("no AWS credentials are configured")
	}
	return key.DecryptContext(ctx)
}

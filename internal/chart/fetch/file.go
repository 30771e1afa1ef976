package fetch

import (
	"context"
	"errors"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/git"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/index"
)

var maxValuesFile = limit{"a values file or a schema", 16 * mebibyte}

// File downloads a values file or a schema. As in Argo CD and Helm, the only login that it gets is one in the URL itself.
func (c *Client) File(ctx context.Context, address string) ([]byte, error) {
	u, err := parseURL(address)
	if err != nil || !isHTTP(u) {
		return nil, errors.New("a values file is read from a path, or from an https:// or http:// URL")
	}
	e, err := c.endpointFor(u, Auth{})
	if err != nil {
		return nil, err
	}
	e.auth = loginIn(u).or(e.auth.anonymous())
	s, err := c.siteFor(ctx, e)
	if err != nil {
		return nil, err
	}
	got, err := c.request(ctx, s, e.url, nil, maxValuesFile)
	return got.data, err
}

// Missing reports whether a repository has answered that it lacks the chart, the version or the revision.
func Missing(err error) bool {
	return isNotFound(err) || errors.Is(err, index.ErrNoChart) || errors.Is(err, index.ErrNoVersion) || errors.Is(err, git.ErrNoRevision)
}

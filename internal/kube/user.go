package kube

import (
	"context"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"
)

// User returns the name by which the API server knows this client, or "" if it does not tell.
func (c *Client) User(ctx context.Context) string {
	c.askUser.Do(func() { c.user = c.reviewSelf(ctx) })
	return c.user
}

func (c *Client) reviewSelf(ctx context.Context) string {
	t := Target{Resource: authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")}
	body, err := c.send(ctx, http.MethodPost, t, func(req *rest.Request) {
		req.SetHeader("Content-Type", "application/json").Body([]byte(`{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`))
	})
	var review authenticationv1.SelfSubjectReview
	if err != nil || decode(body, &review) != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}

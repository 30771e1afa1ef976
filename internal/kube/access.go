package kube

import (
	"context"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
)

// May asks the API server whether this account may use each of the verbs on a collection.
func (c *Client) May(ctx context.Context, t Target, verbs ...string) (bool, error) {
	reviews := Target{Resource: authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")}
	for _, verb := range verbs {
		var review authorizationv1.SelfSubjectAccessReview
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: t.Namespace, Verb: verb, Group: t.Resource.Group, Resource: t.Resource.Resource,
		}
		question, err := encode(review)
		if err != nil {
			return false, err
		}
		answer, err := c.send(ctx, http.MethodPost, reviews, func(req *rest.Request) { req.SetHeader("Content-Type", "application/json").Body(question) })
		if err != nil {
			return false, err
		}
		if err := decode(answer, &review); err != nil || !review.Status.Allowed {
			return false, err
		}
	}
	return true, nil
}

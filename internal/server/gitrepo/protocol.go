// Package gitrepo keeps each published ConfigMap as a read-only Git repository
// in memory, and answers Git's smart protocol for it in version 0, to which every client falls back.
//
// A request can only ever get a whole commit of the repository that it names.
// That is why this package uses go-git's wire formats but not its server, which
// hands out any object in its store by id. Since no commit has a parent, there
// is also nothing to negotiate and no history to cut short.
package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v6/plumbing"
	"github.com/go-git/go-git/v6/plumbing/format/packfile"
	"github.com/go-git/go-git/v6/plumbing/format/pktline"
	"github.com/go-git/go-git/v6/plumbing/protocol/capability"
	"github.com/go-git/go-git/v6/plumbing/protocol/packp"
	"github.com/go-git/go-git/v6/storage/memory"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
)

// Service is the one service that is offered.
const Service = "git-upload-pack"

// maxWants bounds the commits of one request, since each may have to be read from the API server.
const maxWants = 8

// Errors of UploadPack. With either, it has written nothing.
var (
	ErrBadRequest    = errors.New("this is not a request of Git's smart protocol")
	ErrUnknownCommit = errors.New("helmbridge does not have the commit")
)

// Repository is what one request sees. It does not change.
type Repository struct {
	// Head is the commit on main.
	Head *gitcommit.Commit
	// Earlier returns a commit that can be fetched by its id only, or nil.
	Earlier func(id string) (*gitcommit.Commit, error)
}

// Advertise answers GET info/refs.
func (r Repository) Advertise(w io.Writer) error {
	head := plumbing.NewHash(r.Head.ID)
	answer := packp.AdvRefs{References: []*plumbing.Reference{
		plumbing.NewHashReference(plumbing.HEAD, head),
		plumbing.NewHashReference(plumbing.Main, head),
	}}
	answer.Capabilities.Set(capability.MultiACKDetailed)
	answer.Capabilities.Set(capability.Shallow)
	answer.Capabilities.Set(capability.AllowTipSHA1InWant)
	answer.Capabilities.Set(capability.AllowReachableSHA1InWant)
	answer.Capabilities.Set(capability.SymRef, "HEAD:"+plumbing.Main.String())
	greeting := packp.SmartReply{Service: Service}
	if err := greeting.Encode(w); err != nil {
		return err
	}
	return answer.Encode(w)
}

// Refuse writes the reason for a failed UploadPack in the way that Git shows to its user.
func Refuse(w io.Writer, reason error) error {
	_, err := pktline.WriteError(w, reason)
	return err
}

// UploadPack answers POST git-upload-pack.
func (r Repository) UploadPack(w io.Writer, text []byte) error {
	// Git sends an empty request to try its login before a large one.
	if string(text) == "0000" {
		return nil
	}
	body := bytes.NewReader(text)
	var request packp.UploadRequest
	if request.Decode(body) != nil {
		return ErrBadRequest
	}
	// A shallow fetch starts with a round that only asks where the history will end.
	negotiates := body.Len() > 0
	var haves packp.UploadHaves
	if haves.Decode(body) != nil {
		return ErrBadRequest
	}
	commits, err := r.find(request.Wants)
	if err != nil {
		return err
	}
	if !request.Depth.IsZero() {
		if err := new(packp.ShallowUpdate).Encode(w); err != nil || !negotiates {
			return err
		}
	}
	if err := new(packp.ServerResponse).Encode(w); err != nil || !haves.Done {
		return err
	}
	return writePack(w, commits)
}

func (r Repository) find(wants []plumbing.Hash) ([]*gitcommit.Commit, error) {
	if len(wants) > maxWants {
		return nil, ErrBadRequest
	}
	var found []*gitcommit.Commit
	for _, want := range wants {
		commit := r.Head
		if id := want.String(); id != commit.ID {
			var err error
			if commit, err = r.Earlier(id); err != nil {
				return nil, fmt.Errorf("%w %s, since it cannot read the history: %w", ErrUnknownCommit, id, err)
			} else if commit == nil {
				return nil, fmt.Errorf("%w %s in this repository; helmbridge history lists those that it keeps. Publish the old values again", ErrUnknownCommit, id)
			}
		}
		found = append(found, commit)
	}
	return found, nil
}

func writePack(w io.Writer, commits []*gitcommit.Commit) error {
	store := memory.NewStorage()
	var ids []plumbing.Hash
	for _, commit := range commits {
		for _, object := range commit.Objects {
			id, err := addObject(store, object)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
	}
	// Keys with the same content share a blob, which a pack must hold once.
	plumbing.HashesSort(ids)
	const noDeltas = 0
	_, err := packfile.NewEncoder(w, store, false).Encode(slices.Compact(ids), noDeltas)
	return err
}

func addObject(store *memory.Storage, object gitcommit.Object) (plumbing.Hash, error) {
	kind, err := plumbing.ParseObjectType(object.Type)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	encoded := plumbing.NewMemoryObject(nil)
	encoded.SetType(kind)
	if _, err := encoded.Write(object.Content); err != nil {
		return plumbing.ZeroHash, err
	}
	return store.SetEncodedObject(encoded)
}

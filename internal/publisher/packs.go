package publisher

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/pack"
)

// A packer writes the packs of one upload.
type packer struct {
	*Publisher
	slots chan struct{} // compressing is bound by the cores
	mark  func() error
}

func (p *Publisher) newPacker(ctx context.Context) packer {
	return packer{p, make(chan struct{}, runtime.GOMAXPROCS(0)), sync.OnceValue(func() error { return pack.Mark(ctx, p.Store) })}
}

// beside builds an edition's pack while plain uploads its files. The pack goes only after those have.
func (p packer) beside(ctx context.Context, u upload, base edition.Sealed, plain func(context.Context) error) error {
	if p.NoPacks {
		return plain(ctx)
	}
	var built *pack.Built
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return plain(groupCtx) })
	group.Go(func() (err error) {
		built, err = p.build(groupCtx, u, base)
		return u.packError(err)
	})
	err := group.Wait()
	if built != nil {
		defer built.Close()
	}
	if err != nil {
		return err
	}
	if err := p.mark(); err != nil {
		return u.packError(err)
	}
	return u.packError(built.Put(ctx, p.Store))
}

func (p packer) build(ctx context.Context, u upload, base edition.Sealed) (*pack.Built, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if base.Manifest != nil && base.EditionID != u.sealed.Previous {
		base = edition.Sealed{}
	}
	return pack.Build(ctx, u.from, u.sealed, base)
}

func (u upload) packError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pack %s (--no-packs does without): %w", u.sealed.Ref(), err)
}

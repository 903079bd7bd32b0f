package publisher

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/editionsync/editionsync/edition"
	"github.com/editionsync/editionsync/internal/pack"
)

// A packer writes the packs of one upload.
type packer struct {
	*Publisher
	slots chan struct{} // the cores bound compressing, and the same number bounds the temporary files
	mark  func() error
}

func (p *Publisher) newPacker(ctx context.Context) packer {
	return packer{p, make(chan struct{}, runtime.GOMAXPROCS(0)), sync.OnceValue(func() error { return pack.Mark(ctx, p.Store) })}
}

// beside builds an edition's pack while plain uploads its files. The pack goes only after those have,
// and its failure does not stop them.
func (p packer) beside(ctx context.Context, u upload, base edition.Sealed, plain func(context.Context) error) error {
	if p.NoPacks {
		return plain(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	uploaded, packed := make(chan struct{}), make(chan error)
	go func() { packed <- p.write(ctx, u, base, uploaded) }()
	if err := plain(ctx); err != nil {
		cancel()
		<-packed
		return err
	}
	close(uploaded)
	if err := <-packed; err != nil {
		return fmt.Errorf("pack %s (--no-packs does without): %w", u.sealed.Ref(), err)
	}
	return nil
}

func (p packer) write(ctx context.Context, u upload, base edition.Sealed, uploaded <-chan struct{}) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if base.Manifest != nil && base.EditionID != u.sealed.Previous {
		base = edition.Sealed{}
	}
	built, err := pack.Build(ctx, u.from, u.sealed, base)
	if err != nil {
		return err
	}
	defer built.Close()
	select {
	case <-uploaded:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.mark(); err != nil {
		return err
	}
	return built.Put(ctx, p.Store)
}

package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/binary"
	"hash/crc32"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/editionsync/editionsync/internal/interrupt"
)

const (
	maxWholeUpload = 32 << 20 // above this, parts go side by side
	minPartSize    = 8 << 20
	maxParts       = 10_000   // S3's limit
	partBudget     = 48 << 20 // for the parts in memory, over all uploads to one store
	abortTimeout   = 10 * time.Second
)

func (s *s3Store) putInParts(ctx context.Context, u s3Upload) error {
	create := &s3.CreateMultipartUploadInput{
		Bucket: &s.at.bucket, Key: s.name(u.key),
		ContentType: aws.String(contentType(u.key)), CacheControl: aws.String(cacheControl(u.key)),
	}
	complete := &s3.CompleteMultipartUploadInput{
		Bucket: &s.at.bucket, Key: s.name(u.key), IfMatch: u.ifMatch, IfNoneMatch: u.ifNoneMatch,
	}
	if u.crc != nil { // the default is a checksum of the parts' checksums, which no manifest has
		create.ChecksumAlgorithm, create.ChecksumType = types.ChecksumAlgorithmCrc32c, types.ChecksumTypeFullObject
		complete.ChecksumCRC32C, complete.ChecksumType, complete.MpuObjectSize = u.crc, types.ChecksumTypeFullObject, &u.size
	}
	created, err := s.client.CreateMultipartUpload(ctx, create)
	if err != nil {
		return explainS3(err)
	}
	parts, err := s.sendParts(ctx, u, created.UploadId)
	if err == nil {
		complete.UploadId, complete.MultipartUpload = created.UploadId, &types.CompletedMultipartUpload{Parts: parts}
		_, err = s.client.CompleteMultipartUpload(ctx, complete)
		err = explainS3(err)
	}
	if err != nil {
		s.abort(ctx, u.key, created.UploadId)
	}
	return err
}

// abort outlives ctx: parts are billed until they are aborted, so a cancelled upload must do it too.
func (s *s3Store) abort(ctx context.Context, key string, id *string) {
	defer unwatch(ctx)()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = retryStore{pause: interrupt.Sleep}.repeat(ctx, func() error { // the upload's error is the one to report
		_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.at.bucket, Key: s.name(key), UploadId: id})
		return explainS3(err)
	})
}

// sendParts reads the body in order, as its digests need, and sends the parts side by side.
func (s *s3Store) sendParts(ctx context.Context, u s3Upload, id *string) ([]types.CompletedPart, error) {
	defer unwatch(ctx)() // each part has a watchdog of its own
	partSize := max(minPartSize, (u.size+maxParts-1)/maxParts)
	weight := min(partSize, partBudget)
	parts := make([]types.CompletedPart, (u.size+partSize-1)/partSize)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for i := range parts {
			if err := s.partMemory.Acquire(ctx, weight); err != nil {
				return err
			}
			data := make([]byte, min(partSize, u.size-int64(i)*partSize))
			if _, err := io.ReadFull(u.body, data); err != nil {
				s.partMemory.Release(weight)
				return err
			}
			group.Go(func() (err error) {
				defer s.partMemory.Release(weight)
				parts[i], err = s.sendPart(ctx, u, id, int32(i+1), data)
				return err
			})
		}
		return nil
	})
	return parts, group.Wait()
}

// sendPart has its own retries, so that one fault does not cost the parts that have arrived.
func (s *s3Store) sendPart(ctx context.Context, u s3Upload, id *string, number int32, data []byte) (types.CompletedPart, error) {
	in := s3.UploadPartInput{
		Bucket: &s.at.bucket, Key: s.name(u.key), UploadId: id, PartNumber: &number, ContentLength: aws.Int64(int64(len(data))),
	}
	if u.crc != nil {
		in.ChecksumCRC32C = inBase64(binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, castagnoli)))
	} else {
		sum := md5.Sum(data)
		in.ContentMD5 = inBase64(sum[:])
	}
	part := types.CompletedPart{PartNumber: &number, ChecksumCRC32C: in.ChecksumCRC32C}
	err := retryStore{pause: interrupt.Sleep}.repeat(ctx, func() error {
		ctx, dog := watch(ctx, s.stallTimeout, true)
		in.Body = watchedSource{io.NopCloser(bytes.NewReader(data)), dog}
		out, err := s.client.UploadPart(ctx, &in, unsignedBody)
		if stall := dog.stop(); err != nil {
			return cmp.Or(stall, explainS3(err))
		}
		part.ETag = out.ETag
		return nil
	})
	return part, err
}

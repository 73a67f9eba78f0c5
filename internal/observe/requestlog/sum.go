package requestlog

import (
	"math"
	"net/http"
	"time"

	"keyward/internal/fault"
)

// Durations are counted in a histogram whose buckets reach past two minutes. Stored
// rows depend on these values, so they must not change.
const (
	buckets     = 48
	firstBucket = 100 * time.Microsecond
	bucketRatio = 1.35
)

// Sum is what a number of requests add up to.
type Sum struct {
	Requests int64
	// Refused are the 4xx answers. The 5xx ones are split by whose fault they are.
	Refused                                   int64
	OwnErrors, PostgresErrors, ProviderErrors int64
	// TokenErrors were caused by a consumer's unusable provider token. Withheld were
	// caused by a hold or a limit of Keyward's.
	TokenErrors, Withheld              int64
	CacheHits, CacheMisses, CacheStale int64
	Duration, Provider                 time.Duration
	Slowest                            time.Duration
	Buckets                            [buckets]int64
	// These are when the last request of each kind ended.
	OwnErrorAt, PostgresErrorAt, ServedAt time.Time
}

func (s *Sum) count(e *Entry) {
	s.Requests++
	s.Duration += e.Duration
	s.Provider += e.Provider
	s.Buckets[bucketOf(e.Duration)]++
	s.Slowest = max(s.Slowest, e.Duration)
	code := fault.Code(e.Code)
	end := e.At.Add(e.Duration)
	switch {
	case e.Status < http.StatusBadRequest:
		s.ServedAt = later(s.ServedAt, end)
	case e.Status < http.StatusInternalServerError:
		s.Refused++
	case code == fault.ServiceUnavailable:
		s.PostgresErrors++
		s.PostgresErrorAt = later(s.PostgresErrorAt, end)
	case code == fault.Internal:
		s.OwnErrors++
		s.OwnErrorAt = later(s.OwnErrorAt, end)
	case code == fault.ProviderAuthFailed:
		s.TokenErrors++
	case e.Withheld:
		s.Withheld++
	default:
		s.ProviderErrors++
	}
	switch e.Cache {
	case CacheHit:
		s.CacheHits++
	case CacheMiss:
		s.CacheMisses++
	case CacheStale:
		s.CacheStale++
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// bucketEnd returns the duration at which a bucket ends. A fraction gives a point inside the next bucket.
func bucketEnd(bucket float64) time.Duration {
	return time.Duration(float64(firstBucket) * math.Pow(bucketRatio, bucket))
}

func bucketOf(d time.Duration) int {
	steps := math.Log(float64(max(d, firstBucket))/float64(firstBucket)) / math.Log(bucketRatio)
	return min(int(math.Ceil(steps)), buckets-1)
}

// Add adds another sum to s.
func (s *Sum) Add(o *Sum) {
	s.Requests += o.Requests
	s.Refused += o.Refused
	s.OwnErrors += o.OwnErrors
	s.PostgresErrors += o.PostgresErrors
	s.ProviderErrors += o.ProviderErrors
	s.TokenErrors += o.TokenErrors
	s.Withheld += o.Withheld
	s.Slowest = max(s.Slowest, o.Slowest)
	s.OwnErrorAt = later(s.OwnErrorAt, o.OwnErrorAt)
	s.PostgresErrorAt = later(s.PostgresErrorAt, o.PostgresErrorAt)
	s.ServedAt = later(s.ServedAt, o.ServedAt)
	s.CacheHits += o.CacheHits
	s.CacheMisses += o.CacheMisses
	s.CacheStale += o.CacheStale
	s.Duration += o.Duration
	s.Provider += o.Provider
	for i, n := range o.Buckets {
		s.Buckets[i] += n
	}
}

// Errors returns the number of 5xx answers.
func (s *Sum) Errors() int64 {
	return s.OwnErrors + s.PostgresErrors + s.ProviderErrors + s.TokenErrors + s.Withheld
}

// CacheReads returns the number of reads of an outside provider's list.
func (s *Sum) CacheReads() int64 { return s.CacheHits + s.CacheMisses + s.CacheStale }

// Percentile estimates the duration that p percent of the requests stayed within.
func (s *Sum) Percentile(p float64) time.Duration {
	rank := p / 100 * float64(s.Requests)
	for i, n := range s.Buckets {
		if n > 0 && rank <= float64(n) {
			return min(bucketEnd(float64(i-1)+rank/float64(n)), s.Slowest)
		}
		rank -= float64(n)
	}
	return 0
}

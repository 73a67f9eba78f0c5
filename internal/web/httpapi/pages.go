package httpapi

import (
	"bytes"
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"keyward/internal/license"
	"keyward/internal/platform/cork"
)

const (
	// maxPageBytes bounds the encoded pages that are kept.
	maxPageBytes = 16 << 20
	// pageOverhead is what a page costs besides its key and its two encodings.
	pageOverhead = 256
	// compressAbove is about one packet; below it, compressing saves no time.
	compressAbove = 1400
)

type encodedPage struct {
	plain   []byte
	gzipped func() []byte
}

// sendPage answers with a page of licenses, encoding a whole one at most once.
func (s *Server) sendPage(w http.ResponseWriter, r *http.Request, licenses license.Service, q license.Query, page license.Page) error {
	tag := entityTag(page, r.URL.RawQuery)
	w.Header().Set("Etag", tag)
	if known := r.Header.Get("If-None-Match"); known == "*" || strings.Contains(known, tag[len("W/"):]) {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	if page.Partial {
		return s.streamPage(w, r, licenses, q, page)
	}

	// The key is all that the bytes depend on. The tag holds a digest of the
	// content, so a page is never outdated and never another account's.
	key := tag + strconv.FormatInt(page.Source.FetchedAt.UnixMicro(), 36) + "?" + r.URL.RawQuery
	encoded, ok := s.pages.Get(key)
	if !ok {
		plain, err := encodeLicenses(page, q.Limit)
		if err != nil {
			return err
		}
		encoded = &encodedPage{plain: plain, gzipped: sync.OnceValue(func() []byte { return compress(plain) })}
		s.pages.Set(key, encoded, len(key)+cap(plain)*3/2+pageOverhead)
	}
	body := encoded.plain
	if len(body) > compressAbove && acceptsGzip(r) {
		markGzipped(w)
		body = encoded.gzipped()
	}
	begin(w, http.StatusOK, "application/json", len(body))
	_, _ = cork.Write(r.Context(), w, body)
	return nil
}

// entityTag is weak because a list that was fetched again, unchanged, keeps it.
func entityTag(page license.Page, rawQuery string) string {
	freshness := "-"
	if page.Source.Stale {
		freshness = "-stale-"
	}
	return `W/"` + page.Version + freshness + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(rawQuery))), 36) + `"`
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		if name, weight, _ := strings.Cut(offer, ";"); strings.TrimSpace(name) == "gzip" {
			return weight == "" || strings.Trim(weight, " q=0.") != ""
		}
	}
	return false
}

func markGzipped(w http.ResponseWriter) {
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Vary", "Accept-Encoding") // the plain page suits any client, so it needs none
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(plain []byte) []byte {
	var out bytes.Buffer
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(&out)
	_, _ = z.Write(plain) // a Buffer takes everything
	_ = z.Close()
	return out.Bytes()
}

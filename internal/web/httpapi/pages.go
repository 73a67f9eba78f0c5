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
	// maxPageBytes bounds the memory of the cache of encoded pages.
	maxPageBytes = 16 << 20
	// pageOverhead is the memory that a cached page takes besides its key and its two encodings.
	pageOverhead = 256
	// compressAbove is about the size of one packet. Compressing a smaller body saves no time.
	compressAbove = 1400
)

type encodedPage struct {
	plain   []byte
	gzipped func() []byte
}

// sendPage answers with a page of licenses. A page that was read in one part is encoded once and then
// cached. A larger page is streamed.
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

	// The cache key covers everything that the encoded bytes depend on. The tag holds a digest of the
	// content, so a cached page is never outdated and never belongs to another account.
	key := tag + strconv.FormatInt(page.Source.FetchedAt.UnixMicro(), 36) + "?" + r.URL.RawQuery
	encoded, ok := s.pages.Get(key)
	if !ok {
		plain, err := encodeLicenses(licenses, page, q.Limit)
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
	writeHeader(w, http.StatusOK, "application/json", len(body))
	_, _ = cork.Write(r.Context(), w, body)
	return nil
}

// entityTag returns a page's ETag. The tag is weak, because it stays the same when an unchanged list
// is fetched again, although fetched_at in the body changes.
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
			// A weight of zero, such as "q=0" or "q=0.0", means that the client refuses gzip.
			return weight == "" || strings.Trim(weight, " q=0.") != ""
		}
	}
	return false
}

func markGzipped(w http.ResponseWriter) {
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Vary", "Accept-Encoding") // An uncompressed page suits any client, so it needs no Vary.
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(plain []byte) []byte {
	var out bytes.Buffer
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(&out)
	_, _ = z.Write(plain) // Writing to a bytes.Buffer cannot fail.
	_ = z.Close()
	return out.Bytes()
}

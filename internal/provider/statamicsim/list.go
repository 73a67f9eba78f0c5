package statamicsim

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// SetPageSize splits lists into pages of n sites, joined by an absolute
// links.next. Zero, the default, gives one page and no links, as documented.
//
// Assumption: large accounts may be paged, as another API on the same host is.
func (s *Simulator) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = n
}

type links struct {
	Next *string `json:"next"`
}

// list answers one page of an account. Assumption: the oldest site is first.
func (s *Simulator) list(r *http.Request, token string) reply {
	records := s.accounts[token]
	if s.pageSize <= 0 {
		return listReply(records, nil)
	}

	page, err := strconv.Atoi(r.URL.Query().Get("page"))
	if err != nil || page < 1 {
		page = 1
	}
	skipped := min(page-1, len(records)) // bounded, so the product cannot overflow
	records = records[min(skipped*s.pageSize, len(records)):]
	if len(records) <= s.pageSize {
		return listReply(records, &links{})
	}
	next := pageURL(r, page+1)
	return listReply(records[:s.pageSize], &links{Next: &next})
}

func pageURL(r *http.Request, page int) string {
	// RequestURI still has the prefix that http.StripPrefix takes from URL.
	path, _, _ := strings.Cut(r.RequestURI, "?")
	u := url.URL{Scheme: "http", Host: r.Host, Path: path, RawQuery: "page=" + strconv.Itoa(page)}
	if r.TLS != nil {
		u.Scheme = "https"
	}
	return u.String()
}

func listReply(records []record, paging *links) reply {
	size := 256 // room for the envelope
	for _, r := range records {
		size += len(r.wire) + 1
	}
	body := append(make([]byte, 0, size), `{"data":[`...)
	for i, r := range records {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, r.wire...)
	}
	body = append(body, ']')
	if paging != nil {
		body = append(body, `,"links":`...)
		body = append(body, encode(paging)...)
	}
	return jsonReply(http.StatusOK, append(body, '}'))
}

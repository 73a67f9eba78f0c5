package local

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
)

// collect makes a page from up to q.Limit+1 rows. Rows that do not fit on the page are not decoded, but
// they still count towards the page's version.
func collect(rows pgx.Rows, q license.Query) (license.Page, error) {
	defer rows.Close()
	var page license.Page
	version := sha256.New()
	size := 0
	for rows.Next() {
		if kept := len(page.Items); kept == q.Limit || (q.MaxBytes > 0 && size >= q.MaxBytes) {
			page.Next = q.CursorOf(page.Items[kept-1])
			page.Partial = kept < q.Limit
		} else {
			l, err := scan(rows)
			if err != nil {
				return license.Page{}, err
			}
			page.Items = append(page.Items, l)
		}
		for _, value := range rows.RawValues() {
			size += len(value)
			version.Write(value)
			version.Write([]byte{0})
		}
	}
	page.Version = hex.EncodeToString(version.Sum(nil)[:16])
	return page, rows.Err()
}

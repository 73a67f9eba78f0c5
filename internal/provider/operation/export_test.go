package operation

import "context"

// WorkOnce runs the next queued create as Work would, and reports whether there was one.
func (j *Journal) WorkOnce(ctx context.Context) bool {
	op, err := j.take(ctx, "", []string{})
	if err == nil {
		j.work(ctx, op)
	}
	return err == nil
}

// SiteOf is siteOf.
var SiteOf = siteOf

package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// Import sends a File in calls.
type Import struct {
	DryRun bool
	// Send makes one call.
	Send func(context.Context, Call) (license.Report, error)
	// Failed hears of each row that failed, in the order of the file.
	Failed func(line int, cause string)
	// Progress hears how many more rows are done.
	Progress func(rows int)
}

// Totals count a file's rows.
type Totals struct{ Plans, Licenses license.Tally }

// Failed returns how many rows failed.
func (t Totals) Failed() int { return t.Plans.Failed + t.Licenses.Failed }

// sender gathers rows into calls.
type sender struct {
	Import
	totals Totals
	// waiting has the rows of the next call, and those between them that need none.
	waiting     []waitingRow
	call        Call
	size, seats int
	// plans has the file's plans by code in a dry run, where no call finds those of an earlier one.
	plans     map[string]jsontext.Value
	plansSize int
	lent      map[string]bool
	// failedLines ascends.
	failedLines []int32
}

type waitingRow struct {
	row
	// repeats is the line of an earlier row that is the same. Any other row has a place in the call's report.
	repeats int32
	place   int
}

// Run imports the file. If it fails, the totals are those of the calls that were answered.
func (im Import) Run(ctx context.Context, f *File) (Totals, error) {
	s := &sender{Import: im, plans: map[string]jsontext.Value{}, lent: map[string]bool{}}
	r, err := f.rewind()
	if err == nil {
		err = f.source.each(r, false, func(r row) error { return s.add(ctx, r, f.twins[int32(r.line)]) }) //nolint:gosec // Open has checked it
	}
	if err == nil {
		err = s.flush(ctx)
	}
	return s.totals, err
}

func (s *sender) add(ctx context.Context, r row, t twin) error {
	// A row may bring a plan along, and both may be as large as a row can be.
	if len(s.waiting) == maxCallRows || s.size+len(r.body)+2*maxRow > MaxCall || s.seats+r.seats > maxCallSeats {
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	w, code := waitingRow{row: r}, strings.ToLower(r.plan)
	switch body := r.body; {
	case r.fault != nil:
	case t.differs:
		w.fault = fmt.Errorf("the key is also on line %d, with different values", t.line)
	case t.line > 0:
		w.repeats = t.line
	case r.seats > maxCallSeats:
		w.fault = errRowTooLarge
	case r.isPlan:
		w.place, s.call.Plans, s.size = len(s.call.Plans), append(s.call.Plans, body.Clone()), s.size+len(body)+1
		if s.DryRun && s.plans[code] == nil {
			if s.plansSize += len(body); s.plansSize > 4*MaxCall {
				return errors.New("a dry run takes at most 32 MiB of plans")
			}
			s.plans[code], s.lent[code] = s.call.Plans[w.place], true
		}
	default:
		if plan := s.plans[code]; plan != nil && !s.lent[code] {
			s.call.Plans, s.size, s.lent[code] = append(s.call.Plans, plan), s.size+len(plan)+1, true
		}
		w.place, s.call.Licenses = len(s.call.Licenses), append(s.call.Licenses, body.Clone())
		s.size, s.seats = s.size+len(body)+1, s.seats+r.seats
	}
	w.body = nil
	s.waiting = append(s.waiting, w)
	return nil //nolint:nilerr // a row's fault is reported with its call
}

func (s *sender) flush(ctx context.Context) (err error) {
	var report license.Report
	if s.size > 0 {
		if report, err = s.Send(ctx, s.call); err != nil {
			return err
		}
	}
	if len(report.Plans) != len(s.call.Plans) || len(report.Licenses) != len(s.call.Licenses) {
		return errors.New("the server's answer is no report on the rows that were sent")
	}
	for _, w := range s.waiting {
		outcome, tally := license.Row{Outcome: license.RowExisting}, &s.totals.Licenses
		if _, failed := slices.BinarySearch(s.failedLines, w.repeats); failed {
			w.fault = fmt.Errorf("the row repeats line %d, which failed", w.repeats)
		}
		if w.isPlan {
			tally = &s.totals.Plans
		}
		switch {
		case w.fault != nil:
			outcome = license.Row{Outcome: license.RowFailed, Error: &fault.Error{Detail: w.fault.Error()}}
		case w.isPlan:
			outcome = report.Plans[w.place]
		case w.repeats == 0:
			outcome = report.Licenses[w.place]
		}
		if outcome.Error != nil {
			s.failedLines = append(s.failedLines, int32(w.line)) //nolint:gosec // Open has checked it
			s.Failed(w.line, outcome.Error.Detail)
		}
		if outcome.Error != nil || !w.continued {
			tally.Add(outcome)
		}
	}
	s.Progress(len(s.waiting))
	s.waiting, s.call, s.size, s.seats = s.waiting[:0], Call{}, 0, 0
	clear(s.lent)
	return ctx.Err()
}

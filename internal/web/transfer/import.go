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

// Import sends a File to the server, in as many calls as its size needs.
type Import struct {
	DryRun bool
	// Update and Revive are passed on in each call.
	Update, Revive bool
	// Send makes one call.
	Send func(context.Context, Call) (license.Report, error)
	// Failed is called for each row that failed, in the order of the file.
	Failed func(line int, cause string)
	// Noted is called for each row that differs, was updated or was skipped. It may be nil.
	Noted func(line int, note string)
	// Progress is called with the number of rows that were finished since its last call.
	Progress func(rows int)
}

// sender gathers rows into calls.
type sender struct {
	Import
	totals Totals
	// waiting holds the rows since the last call, in the order of the file. It includes the failed
	// and repeated rows, which are not sent but must be reported in order.
	waiting []waitingRow
	// call is the next call. It holds size bytes and seats activations so far.
	call  Call
	size  int
	seats int
	// A dry run stores nothing, so a call cannot find the plans of an earlier call. plans keeps the
	// file's plans by code, so that a plan can be sent again with the licenses that are on it.
	plans     map[string]jsontext.Value
	plansSize int
	// plansInCall holds the codes of the kept plans that the next call already has.
	plansInCall map[string]bool
	// failedLines is in ascending order.
	failedLines []int32
	// unapplied has an entry for each line that a later line repeats. The entry is set if the line differs
	// or was skipped, so that its repeats are not counted as already there.
	unapplied map[int32]license.RowOutcome
	// unit is the file's Unit.
	unit string
}

type waitingRow struct {
	row
	// repeats is the line of an earlier row that is the same as this row, or else 0.
	repeats int32
	// index is the position of a sent row among the call's plans or licenses, and so in the report.
	index int
}

// Run imports the file. If it fails, the totals are those of the calls that were answered.
func (im Import) Run(ctx context.Context, f *File) (Totals, error) {
	s := &sender{Import: im, plans: map[string]jsontext.Value{}, plansInCall: map[string]bool{}}
	s.unit = f.Unit()
	s.unapplied = map[int32]license.RowOutcome{}
	for _, d := range f.duplicates {
		if !d.differs && !d.renewal {
			s.unapplied[d.line] = ""
		}
	}
	r, err := f.rewind()
	if err != nil {
		return Totals{}, err
	}
	err = f.source.each(r, false, func(r row) error {
		return s.add(ctx, r, f.duplicates[int32(r.line)]) //nolint:gosec // Open has checked the range.
	})
	if err != nil {
		return s.totals, err
	}
	err = s.flush(ctx)
	return s.totals, err
}

func (s *sender) add(ctx context.Context, r row, d duplicate) error {
	// In a dry run, a license may add its plan to the call too, so leave space for two rows of the largest
	// size.
	if len(s.waiting) == maxCallRows || s.size+len(r.body)+2*maxRow > MaxCall || s.seats+r.seats > maxCallSeats {
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	w := waitingRow{row: r}
	switch {
	case r.leftOut || d.renewal:
		w.leftOut = true
	case r.fault != nil:
	case d.differs:
		w.fault = fmt.Errorf("the key is also in %s %d, with different values", s.unit, d.line)
	case d.line > 0:
		w.repeats = d.line
	case r.seats > maxCallSeats:
		w.fault = errRowTooLarge
	case r.isPlan:
		w.index = len(s.call.Plans)
		if err := s.addPlan(r); err != nil {
			return err
		}
	default:
		w.index = len(s.call.Licenses)
		s.addLicense(r)
	}
	w.body = nil
	s.waiting = append(s.waiting, w)
	return nil //nolint:nilerr // a row's fault is reported with its call
}

func (s *sender) addPlan(r row) error {
	body := r.body.Clone()
	s.call.Plans = append(s.call.Plans, body)
	s.size += len(body) + 1

	code := strings.ToLower(r.plan)
	if !s.DryRun || s.plans[code] != nil {
		return nil
	}
	s.plansSize += len(body)
	if s.plansSize > 4*MaxCall {
		return errors.New("a dry run takes at most 32 MiB of plans")
	}
	s.plans[code] = body
	s.plansInCall[code] = true
	return nil
}

func (s *sender) addLicense(r row) {
	code := strings.ToLower(r.plan)
	if plan := s.plans[code]; plan != nil && !s.plansInCall[code] {
		s.call.Plans = append(s.call.Plans, plan)
		s.size += len(plan) + 1
		s.plansInCall[code] = true
	}
	s.call.Licenses = append(s.call.Licenses, r.body.Clone())
	s.size += len(r.body) + 1
	s.seats += r.seats
}

// flush sends the next call, and reports the outcome of each waiting row.
func (s *sender) flush(ctx context.Context) (err error) {
	var report license.Report
	if s.size > 0 {
		s.call.Update = s.Update
		s.call.Revive = s.Revive
		if report, err = s.Send(ctx, s.call); err != nil {
			return err
		}
	}
	if len(report.Plans) != len(s.call.Plans) || len(report.Licenses) != len(s.call.Licenses) {
		return errors.New("the server's answer is no report on the rows that were sent")
	}
	for _, w := range s.waiting {
		s.count(w, report)
	}
	s.Progress(len(s.waiting))
	s.waiting = s.waiting[:0]
	s.call = Call{}
	s.size = 0
	s.seats = 0
	clear(s.plansInCall)
	return ctx.Err()
}

// count adds a row's outcome to the totals, and tells the user about a row that needs attention.
func (s *sender) count(w waitingRow, report license.Report) {
	if w.leftOut {
		s.totals.LeftOut++
		return
	}
	if _, failed := slices.BinarySearch(s.failedLines, w.repeats); failed {
		w.fault = fmt.Errorf("it repeats %s %d, which was not imported", s.unit, w.repeats)
	}
	outcome := license.Row{Outcome: license.RowExisting}
	tally := &s.totals.Licenses
	if w.isPlan {
		tally = &s.totals.Plans
	}
	var sent jsontext.Value
	switch {
	case w.fault != nil:
		outcome = license.Row{Outcome: license.RowFailed, Error: &fault.Error{Detail: w.fault.Error()}}
	case w.isPlan:
		outcome = report.Plans[w.index]
	case w.repeats == 0:
		outcome = report.Licenses[w.index]
		sent = s.call.Licenses[w.index]
	case s.unapplied[w.repeats] != "":
		outcome.Outcome = s.unapplied[w.repeats]
	}
	line := int32(w.line) //nolint:gosec // Open has checked the range.
	if outcome.Error != nil {
		s.failedLines = append(s.failedLines, line)
		s.Failed(w.line, outcome.Error.Detail+badValues(outcome.Error, sent)+whichKey(w.key))
	} else if note := noteOn(outcome, s.DryRun); note != "" && w.repeats == 0 && s.Noted != nil {
		s.Noted(w.line, note+whichKey(w.key))
	}
	if _, repeated := s.unapplied[line]; repeated && (outcome.Outcome == license.RowDiffers || outcome.Outcome == license.RowSkipped) {
		s.unapplied[line] = outcome.Outcome
	}
	if outcome.Error != nil || !w.continued {
		tally.Add(outcome)
		s.totals.Preview.add(outcome.Preview)
	}
}

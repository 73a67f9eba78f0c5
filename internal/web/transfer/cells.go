package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"keyward/internal/field"
)

func errEncoding(line int) error {
	return fmt.Errorf(`line %d is not UTF-8 text; save the file as "CSV UTF-8", and import that`, line)
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// splitter reads CSV. encoding/csv would not do: it holds a row of any size, and a
// space after a closing quote makes it either fail or swallow the rows that follow.
type splitter struct {
	r     *bufio.Reader
	comma byte
	// lines counts those that have ended.
	lines int
	cell  []byte
}

// record is a row of trimmed cells.
type record struct {
	line  int
	cells []string
	fault error
}

// next skips empty rows. Its error is io.EOF, or makes the rest of the file unreadable.
func (s *splitter) next() (record, error) {
	for {
		r, err := s.read()
		if r.fault != nil || slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" }) {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return r, err
		} else if err != nil {
			return r, err
		}
	}
}

func (s *splitter) read() (record, error) {
	r, size := record{line: s.lines + 1}, 0
	var quoted, wasQuoted bool
	for s.cell = s.cell[:0]; ; size++ {
		c, err := s.readByte()
		if size > maxRow {
			r.cells, r.fault, s.cell = nil, errRowTooLarge, s.cell[:min(len(s.cell), 1)]
		}
		switch {
		case err != nil && quoted:
			return r, fmt.Errorf("line %d opens a quote that is never closed; the file may have been cut short", r.line)
		case err != nil, !quoted && (c == s.comma || c == '\n'):
			if size <= maxRow && !isText(s.cell) {
				return r, errEncoding(r.line)
			}
			r.cells, s.cell, wasQuoted = append(r.cells, unescape(field.Trim(string(s.cell)))), s.cell[:0], false
			if c != s.comma {
				return r, err
			}
		case c == '"' && quoted && !s.skip('"'):
			quoted, wasQuoted = false, true
		case c == '"' && !quoted && !wasQuoted && field.Trim(string(s.cell)) == "":
			quoted = true
		case wasQuoted && c > ' ' && c < utf8.RuneSelf && s.lines >= r.line:
			return r, fmt.Errorf("line %d opens a quote that it does not close, so the rows after it cannot be told apart", r.line)
		case wasQuoted && c > ' ' && c < utf8.RuneSelf:
			r.fault = errors.New(`text follows a closing quote; write a quote inside quotes as ""`)
		default:
			s.cell = append(s.cell, c)
		}
	}
}

// readByte gives every end of a line as \n.
func (s *splitter) readByte() (byte, error) {
	c, err := s.r.ReadByte()
	if c == '\r' {
		s.skip('\n')
		c = '\n'
	}
	if c == '\n' {
		s.lines++
	}
	return c, err
}

func (s *splitter) skip(c byte) bool {
	next, _ := s.r.Peek(1)
	if len(next) == 0 || next[0] != c {
		return false
	}
	_, _ = s.r.Discard(1)
	return true
}

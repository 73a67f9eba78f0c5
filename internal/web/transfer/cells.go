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
	return fmt.Errorf(`row %d is not UTF-8 text; save the file as "CSV UTF-8", and import that`, line)
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// splitter reads CSV. encoding/csv is not used, because it puts no bound on the size of a row, and
// because a space after a closing quote makes it either fail or swallow the rows that follow.
type splitter struct {
	r     *bufio.Reader
	comma byte
	// rows counts the rows that have been read, as a spreadsheet numbers them. lines also counts the line
	// breaks inside cells.
	rows, lines int
	cell        []byte
}

// record is a row of trimmed cells.
type record struct {
	// line is the number of the row in a spreadsheet.
	line  int
	cells []string
	fault error
}

// next returns the next row that is not empty. It returns io.EOF after the last row. Any other
// error means that the rest of the file cannot be read.
func (s *splitter) next() (record, error) {
	for {
		r, err := s.read()
		hasContent := r.fault != nil || slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" })
		if hasContent && errors.Is(err, io.EOF) {
			// The last row has no line ending. The next call reports the end of the file.
			return r, nil
		}
		if hasContent || err != nil {
			return r, err
		}
	}
}

// read returns the next row, even if it is empty.
func (s *splitter) read() (record, error) {
	s.rows++
	r := record{line: s.rows}
	firstLine := s.lines
	// quoted is true inside a cell's quotes, and wasQuoted after its closing quote.
	var quoted, wasQuoted bool
	s.cell = s.cell[:0]
	for size := 0; ; size++ {
		c, err := s.readByte()
		if size > maxRow {
			// Read on to find the end of the row, but drop its content. One byte of the cell stays,
			// so that a quote in the middle of the cell is not taken for an opening quote.
			r.cells = nil
			r.fault = errRowTooLarge
			s.cell = s.cell[:min(len(s.cell), 1)]
		}
		switch {
		case err != nil && quoted:
			return r, fmt.Errorf("row %d opens a quote that is never closed; the file may have been cut short", r.line)
		case err != nil, !quoted && (c == s.comma || c == '\n'):
			if size <= maxRow && !isText(s.cell) {
				return r, errEncoding(r.line)
			}
			r.cells = append(r.cells, unescape(field.Trim(string(s.cell))))
			s.cell = s.cell[:0]
			wasQuoted = false
			if c != s.comma {
				return r, err
			}
		case c == '"' && quoted && !s.skip('"'):
			quoted = false
			wasQuoted = true
		case c == '"' && !quoted && !wasQuoted && field.Trim(string(s.cell)) == "":
			quoted = true
		case wasQuoted && c > ' ' && c < utf8.RuneSelf && s.lines > firstLine:
			return r, fmt.Errorf("row %d opens a quote that it does not close, so the rows after it cannot be told apart", r.line)
		case wasQuoted && c > ' ' && c < utf8.RuneSelf:
			r.fault = errors.New(`text follows a closing quote; write a quote inside quotes as ""`)
		default:
			s.cell = append(s.cell, c)
		}
	}
}

// readByte returns the next byte. It returns \n for any line ending: \n, \r or \r\n.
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

// skip consumes the next byte if it is c, and reports whether it did.
func (s *splitter) skip(c byte) bool {
	next, _ := s.r.Peek(1)
	if len(next) == 0 || next[0] != c {
		return false
	}
	_, _ = s.r.Discard(1)
	return true
}

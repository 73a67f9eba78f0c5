package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
)

var errCutShort = errors.New("the export was cut short")

// Receive reads an NDJSON export from the server, and writes it to w in the format f. A proxy may
// hide a broken connection, so Receive fails unless the export has its closing line.
func Receive(w io.Writer, export io.Reader, f Format) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var err error
	if f == CSV {
		err = receiveCSV(out, export)
	} else {
		err = forEachLine(export, func(line []byte) error {
			_, _ = out.Write(line) // A bufio.Writer returns the same error from its next call.
			return out.WriteByte('\n')
		})
	}
	flushErr := out.Flush()
	if err != nil {
		return err
	}
	return flushErr
}

func receiveCSV(out *bufio.Writer, export io.Reader) error {
	s := newSheet(out)
	err := forEachLine(export, s.addLine)
	if err == nil {
		return s.close()
	}
	// Say so to whoever opens the file. The quote is never closed, so an import refuses even a file without rows.
	s.w.Flush()
	_, _ = out.WriteString(`"THIS EXPORT WAS CUT SHORT`)
	return err
}

// forEachLine calls write for each line of an export, and fails unless the last is the closing line.
func forEachLine(export io.Reader, write func(line []byte) error) error {
	lines := bufio.NewScanner(export)
	lines.Buffer(make([]byte, 256<<10), MaxCall)
	var complete bool
	var err error
	for err == nil && lines.Scan() {
		line := lines.Bytes()
		complete = bytes.HasPrefix(line, []byte(`{"type":"`+typeEnd+`"`)) && bytes.HasSuffix(line, []byte("}"))
		err = write(line)
	}
	// A failed read also breaks the last line, so report the read's error first.
	if lines.Err() != nil {
		err = lines.Err()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errCutShort, err)
	}
	if !complete {
		return errCutShort
	}
	return nil
}

func (s *sheet) addLine(line []byte) error {
	if !bytes.HasPrefix(line, []byte(`{"type":"`+typeLicense+`","id"`)) {
		return nil
	}
	var l licenseOut
	if err := json.Unmarshal(line, &l); err != nil {
		return errors.New("its last line is not whole")
	}
	return s.add(&l)
}

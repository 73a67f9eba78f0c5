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

// Receive reads an NDJSON export from the server, writes it to w in the format f, and returns its caveats. A
// proxy may hide a broken connection, so Receive fails unless the export has its closing line.
func Receive(w io.Writer, export io.Reader, f Format) ([]Caveat, error) {
	out := bufio.NewWriterSize(w, writeBuffer)
	var found caveats
	var err error
	if f == CSV {
		err = receiveCSV(out, export)
	} else {
		err = forEachLine(export, func(line []byte) error {
			if hasType(line, typeCaveat) {
				if err := found.read(line); err != nil {
					return err
				}
			}
			_, _ = out.Write(line) // A bufio.Writer returns the same error from its next call.
			return out.WriteByte('\n')
		})
	}
	flushErr := out.Flush()
	if err != nil {
		return nil, err
	}
	return found, flushErr
}

// hasType tells the type of a line that the server wrote, without decoding the line.
func hasType(line []byte, lineType string) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"`+lineType+`"`))
}

// readFrame returns the zero value for a line that is not whole.
func readFrame(line []byte) frameOut {
	var frame frameOut
	if json.Unmarshal(line, &frame) != nil {
		return frameOut{}
	}
	return frame
}

func receiveCSV(out *bufio.Writer, export io.Reader) error {
	s := newSheet(out)
	err := forEachLine(export, s.addLine)
	if err == nil {
		return s.close()
	}
	if errors.Is(err, errConvertedCSV) {
		out.Reset(io.Discard) // Drop the header, which is all that has been written.
		return errConvertedCSV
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
		line := bytes.TrimLeft(lines.Bytes(), " ") // The spaces kept the connection alive.
		if detail := failureIn(line); detail != "" {
			return fmt.Errorf("%w: %s", errCutShort, detail)
		}
		complete = hasType(line, typeEnd) && bytes.HasSuffix(line, []byte("}"))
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

// failureIn returns the cause that a line of the type typeFailure gives, and "" for any other line.
func failureIn(line []byte) string {
	if !hasType(line, typeFailure) {
		return ""
	}
	return printable(readFrame(line).Detail, 500)
}

func (s *sheet) addLine(line []byte) error {
	if hasType(line, typeStart) && readFrame(line).Converted {
		return errConvertedCSV
	}
	if !bytes.HasPrefix(line, []byte(`{"type":"`+typeLicense+`","id"`)) {
		return nil
	}
	var l licenseOut
	if err := json.Unmarshal(line, &l); err != nil {
		return errors.New("its last line is not whole")
	}
	return s.add(&l)
}

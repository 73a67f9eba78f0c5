package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
)

var errCutShort = errors.New("the export was cut short")

// Receive writes the server's NDJSON in a format, and fails unless it ends as an
// export does. A proxy may hide a broken connection, but cannot make up that line.
func Receive(w io.Writer, export io.Reader, f Format) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(line []byte) error {
		_, _ = out.Write(line) // its error stays for the next call
		return out.WriteByte('\n')
	}
	var s sheet
	if f == CSV {
		s = newSheet(out)
		write = s.addLine
	}
	lines, whole := bufio.NewScanner(export), false
	lines.Buffer(make([]byte, 256<<10), MaxCall)
	var err error
	for err == nil && lines.Scan() {
		whole = bytes.HasPrefix(lines.Bytes(), []byte(`{"type":"`+typeEnd+`"`)) && bytes.HasSuffix(lines.Bytes(), []byte("}"))
		err = write(lines.Bytes())
	}
	if err = cmp.Or(lines.Err(), err); err != nil {
		err = fmt.Errorf("%w: %w", errCutShort, err)
	} else if !whole {
		err = errCutShort
	}
	if f == CSV {
		if err = cmp.Or(err, s.close()); err != nil {
			_, _ = out.WriteString(`"THIS EXPORT WAS CUT SHORT`) // and its open quote keeps it from being imported
		}
	}
	return cmp.Or(err, out.Flush())
}

func (s sheet) addLine(line []byte) error {
	if !bytes.HasPrefix(line, []byte(`{"type":"`+typeLicense+`","id"`)) {
		return nil
	}
	var l licenseOut
	if err := json.Unmarshal(line, &l); err != nil {
		return errors.New("its last line is not whole")
	}
	return s.add(&l)
}

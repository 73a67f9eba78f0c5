package transfer

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"
)

var errDamagedSheet = errors.New("the workbook is damaged, so rows would be lost; open it in a spreadsheet, check it, and save it again")

// storedCell is a cell in a sheet's XML.
type storedCell struct {
	Name    string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Formula *struct{} `xml:"f"`
	Value   *string   `xml:"v"`
	Text    *struct{} `xml:"is"`
}

// lacksResult reports whether the cell is a formula that was never calculated. Only text can be an empty result.
func (c storedCell) lacksResult() bool {
	return c.Formula != nil && c.Text == nil && (c.Value == nil || (*c.Value == "" && c.Type != "str"))
}

// checkSheets refuses a workbook of which the library would read only a part. The library's stream of rows
// ends without an error at broken XML, and gives a formula without a result as an empty cell. Its other
// readers keep every cell of a sheet in memory, so the XML is checked here.
func checkSheets(ctx context.Context, file *excelize.File) error {
	for key, part := range file.Pkg.Range {
		name, _ := key.(string)
		content, _ := part.([]byte)
		if !strings.EqualFold(path.Dir(name), "xl/worksheets") || !strings.EqualFold(path.Ext(name), ".xml") {
			continue
		}
		decoder := xml.NewDecoder(bytes.NewReader(content))
		decoder.CharsetReader = file.CharsetReader
		if err := checkCells(ctx, decoder); err != nil {
			return err
		}
	}
	return nil
}

func checkCells(ctx context.Context, decoder *xml.Decoder) error {
	for ctx.Err() == nil {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errDamagedSheet
		}
		start, isStart := token.(xml.StartElement)
		if !isStart || start.Name.Local != "c" {
			continue
		}
		var cell storedCell
		if err := decoder.DecodeElement(&cell, &start); err != nil {
			return errDamagedSheet
		}
		if cell.lacksResult() {
			return fmt.Errorf("the formula in the cell %.10q has no saved result; open the workbook in a spreadsheet, and save it again", cell.Name)
		}
	}
	return ctx.Err()
}

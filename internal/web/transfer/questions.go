package transfer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keyward/internal/field"
)

// maxProductsAsked is how many products without a plan one error names.
const maxProductsAsked = 20

// quantity matches a number, a date or a time in digits, a number with a unit such as "30 days", and a
// period such as P1Y.
var quantity = regexp.MustCompile(`(?i)^(?:[-+]?\d[\d.,/:+ TZE-]*(?:[AP]M|UTC|GMT)?|\d[\d.,]* ?\pL{1,12}\.?|P(?:T?\d+[YMWDHS])+)$`)

// startsLikeLimit spares most free text the slow attempt to read it as a date.
var startsLikeLimit = regexp.MustCompile(`(?i)^(?:[-+]?\d|PT?\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL* \d)`)

var seatWords = regexp.MustCompile(`seats|activations|machines|computers|devices|installs|sites|users|quantity`)

// Questions is the error for a file that the user must say more about. Without the answers, a license could
// come in with fewer limits than it had.
type Questions struct { //nolint:errname // The dashboard shows it as a form.
	// Columns may be limits, and are mapped to nothing.
	Columns []Question
	// Products have no plan. They are values of ProductColumn.
	Products      []string
	ProductColumn string
}

// Question is about a column that may be a limit.
type Question struct {
	Column, Example string
	// Likely is the field that fits the column best, or a placeholder.
	Likely string
}

func (q *Questions) Error() string {
	var text strings.Builder
	if len(q.Columns) > 0 {
		text.WriteString("these columns may limit a license, so map each to a field, to metadata or to ignore (--help lists the fields). For example:")
	}
	for _, c := range q.Columns {
		fmt.Fprintf(&text, "\n  --map %s  (it has %.40q)", shellWord(c.Column+"="+c.Likely), c.Example)
	}
	if len(q.Products) == 0 {
		return text.String()
	}
	if len(q.Columns) > 0 {
		text.WriteString("\nAlso, ")
	}
	fmt.Fprintf(&text, "a key without a plan fails every product check, so give each product a plan, or add --map %s:", shellWord(q.ProductColumn+"=metadata"))
	for _, product := range q.Products {
		fmt.Fprintf(&text, "\n  --product %s", shellWord(product+"=PLAN"))
	}
	return text.String()
}

// shellWord quotes a file's text, so that the user can paste it into a shell and nothing in it is run.
func shellWord(text string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	return "'" + strings.ReplaceAll(printable, "'", `'\''`) + "'"
}

// survey gathers, in the first pass, what the questions about a file depend on.
type survey struct {
	// columns has an entry for each column of the table.
	columns []columnSurvey
	// products are those of the rows that name no plan, if --product does not name them either.
	products []string
}

// columnSurvey counts the cells of an undecided column that could be limits, and those that are free text.
type columnSurvey struct {
	limits, texts int
	first         Question
}

func (t *table) surveyCell(i int, cell string) {
	column := t.columns[i]
	if unlimited(cell) || strings.EqualFold(cell, t.dialect.harmless[column.bare]) {
		return
	}
	seen := &t.survey.columns[i]
	if !t.couldBeLimit(cell) {
		seen.texts++
		return
	}
	if seen.limits == 0 {
		seen.first = Question{Column: column.Name, Example: cell, Likely: t.likelyField(column, cell)}
	}
	seen.limits++
}

// couldBeLimit reports whether a cell is a number, a date, or a yes or no.
func (t *table) couldBeLimit(cell string) bool {
	if word := strings.ToLower(cell); slices.Contains(yes, word) || slices.Contains(no, word) {
		return true
	}
	return len(cell) <= 40 && startsLikeLimit.MatchString(cell) && (quantity.MatchString(cell) || t.isDate(cell))
}

// isDate reports whether a cell is a date in words or with separators. A bare number could be anything.
func (t *table) isDate(cell string) bool {
	date, _ := t.calendar.read(cell, true)
	return swappable.MatchString(cell) || (date != nil && strings.Trim(cell, "0123456789.,") != "")
}

// likelyField returns the field to suggest for a column. Users paste the suggestion, so it is a placeholder
// unless the column's name or its cell points to one field.
func (t *table) likelyField(column Column, cell string) string {
	switch {
	case t.isDate(cell):
		return "expires_at"
	case strings.Contains(column.bare, "days"):
		return "valid_days"
	case seatWords.MatchString(column.bare):
		return "max_activations"
	case strings.HasSuffix(column.bare, "id"):
		return toMetadata
	}
	return "FIELD"
}

func (t *table) surveyProduct(product string) {
	s := &t.survey
	if product != "" && t.products[field.Fold(product)] == "" && len(s.products) < maxProductsAsked && !slices.Contains(s.products, product) {
		s.products = append(s.products, product)
	}
}

// questions returns a *Questions, or nil if there is nothing to ask.
func (t *table) questions() error {
	var q Questions
	for _, seen := range t.survey.columns {
		// A stray "n/a" must not hide a limit, and a stray number must not make notes a limit.
		if seen.limits > 0 && 3*seen.limits >= seen.texts {
			q.Columns = append(q.Columns, seen.first)
		}
	}
	// The only product of a file belongs to --plan. A known tool names the product even if the vendor has
	// never had a second one, and then the vendor may need no plan at all.
	onlyProduct := len(t.survey.products) == 1 && len(t.products) == 0
	if len(t.survey.products) > 0 && (!onlyProduct || (t.plan == "" && t.dialect == plain)) {
		q.Products = t.survey.products
		q.ProductColumn = t.columns[t.columnOf("product")].Name
	}
	if len(q.Columns)+len(q.Products) == 0 {
		return nil
	}
	return &q
}

// parseProducts reads the values of --product, and returns the codes of plans by folded product.
func parseProducts(pairs []string) (map[string]string, error) {
	plans := map[string]string{}
	for _, pair := range pairs {
		i := strings.LastIndexByte(pair, '=')
		product := field.Fold(field.Trim(pair[:max(i, 0)]))
		plan := field.Trim(pair[i+1:])
		switch {
		case product == "" || plan == "":
			return nil, fmt.Errorf("--product %q must be PRODUCT=PLAN", pair)
		case plans[product] != "" && plans[product] != plan:
			return nil, fmt.Errorf("--product gives %q two plans", pair[:i])
		}
		plans[product] = plan
	}
	return plans, nil
}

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

// endName matches the name of a column that says when something ends. otherEnd matches such a name if
// the thing is not the license.
var (
	endName  = regexp.MustCompile(`(?i:expir|until|runs.?out|valid.?(?:to|thr)|ablauf)|(?:^|[^A-Za-z])(?i:ends?)(?:$|[^a-z])|[a-z]Ends?(?:$|[^a-z])`)
	otherEnd = regexp.MustCompile(`support|update|maintenance|trial|card|remind`)
)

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
	// certain is true once a cell needs a question, whatever the other cells hold.
	certain bool
	example Question
}

func (t *table) surveyCell(i int, cell string) {
	column := t.columns[i]
	seen := &t.survey.columns[i]
	if seen.certain || isBlank(cell) || unlimited(cell) || strings.EqualFold(cell, t.dialect.harmless[column.bare]) {
		return
	}
	seen.certain = column.lostField != "" || statesLimit(cell)
	if !seen.certain && !isNumberOrFlag(cell) {
		seen.texts++
		return
	}
	if seen.certain || seen.limits == 0 {
		seen.example = Question{Column: column.Name, Example: cell, Likely: likelyField(column, cell)}
	}
	seen.limits++
}

// likelyField returns the field to suggest for a column. Users paste the suggestion, so it is a placeholder
// unless the column's name or its cell points to one field.
func likelyField(column Column, cell string) string {
	isDate := looksLikeDate(cell)
	switch {
	case column.lostField == "status", saysStopped(cell) && (strings.HasSuffix(column.bare, "status") || strings.HasSuffix(column.bare, "state")):
		return "status"
	case isDate && endName.MatchString(column.Name) && !otherEnd.MatchString(column.bare):
		return "expires_at"
	case isDate, saysStopped(cell):
		return "FIELD"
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
		// A stray word must not hide a limit, and a stray number must not make notes a limit.
		if seen.certain || (seen.limits > 0 && 3*seen.limits >= seen.texts) {
			q.Columns = append(q.Columns, seen.example)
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

package operator

import (
	"errors"

	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// rulingForm is the data of the form that settles an operation, or corrects its ruling.
type rulingForm struct {
	ui.Form
	Operation operation.Operation
}

func newRulingForm(f ui.Form, op operation.Operation) rulingForm {
	return rulingForm{Form: f, Operation: op}
}

// settle rules on an operation that needs review, or corrects the ruling whose version the form names.
func (d Dashboard) settle(v *ui.Visit) (ui.Outcome, error) {
	ruling := operation.Ruling{
		Status:      v.Posted("status"),
		Key:         v.Posted("key"),
		Force:       v.Posted("force") != "",
		First:       v.Posted("corrects") == "",
		Corrects:    v.Posted("corrects"),
		OnlyChecked: !v.Confirmed(),
	}
	op, err := d.Journal.Settle(v.Context(), v.Param("operation"), ruling)
	switch {
	case errors.Is(err, operation.ErrUncheckedKey):
		return ui.Outcome{}, ui.Confirmation{
			Title: "Give the client a key that Keyward cannot check?",
			Detail: "Keyward does not see it with the consumer's present token. The client gets “" + ruling.Key + "” as the key of " + op.Subject() +
				", so compare it with the key at " + ui.Capitalize(op.Provider()) + ", character by character.",
			Button: "Settle with this key",
		}
	case err != nil:
		return ui.Outcome{}, err
	case op.Version() == ruling.Corrects:
		return ui.Done(operationPath(v), "That is the ruling already, so nothing was changed."), nil
	case ruling.Corrects != "":
		return ui.Done(operationPath(v), "Corrected: the %s of %s %s. A client that already has the earlier answer must be told.",
			op.Kind, op.Subject(), effectOf(op)), nil
	case op.State == operation.Failed:
		return ui.Done(operationPath(v), "Settled: the %s of %s had no effect. It can be sent again.", op.Kind, op.Subject()), nil
	}
	return ui.Done(operationPath(v), "Settled: the %s of %s took effect.", op.Kind, op.Subject()), nil
}

func effectOf(op operation.Operation) string {
	if op.State == operation.Failed {
		return "had no effect"
	}
	return "took effect"
}

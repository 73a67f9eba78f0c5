package operator

import (
	"fmt"
	"strings"

	"keyward/internal/consumer"
	"keyward/internal/web/dashboard/ui"
)

// tokensHit names the tokens from which a change takes an ability, or returns "" if there are none.
func (d Dashboard) tokensHit(v *ui.Visit, in consumer.Input) (string, error) {
	if !in.Abilities.Set {
		return "", nil
	}
	n, err := d.Consumers.Narrowing(v.Context(), v.Consumer, in.Abilities.Value)
	if err != nil || n.Total == 0 {
		return "", err
	}
	var names []string
	forGood := ""
	for _, t := range n.Tokens {
		name := t.Name
		if t.ID == v.Grant.Token.ID {
			name += " (yours)"
		}
		if !t.Follows {
			name += " (for good)"
			forGood = " A token with abilities of its own does not get one back when you tick it again."
		}
		names = append(names, name)
	}
	if more := n.Total - len(n.Tokens); more > 0 {
		names = append(names, "and "+ui.Count(int64(more))+" more")
	}
	return fmt.Sprintf("Removing %s narrows %s: %s.%s",
		strings.Join(n.Removed.Names(), " and "), ui.Plural(n.Total, "token"), strings.Join(names, ", "), forGood), nil
}

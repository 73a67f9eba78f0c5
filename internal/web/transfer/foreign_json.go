package transfer

import (
	"errors"
	"regexp"
)

// foreignJSON matches the start of a JSON document that is not one object on each line: an array of objects,
// an object that is spread over lines, or the envelope of another tool's API.
var foreignJSON = regexp.MustCompile(`^(?:\[\s*[{\]]|\{[ \t]*[\r\n]|\{\s*"(?:data|meta|links|jsonapi|success|licenses|results|items)"\s*:)`)

var errForeignJSON = errors.New(`the file is JSON that Keyward did not write; make it CSV with a column for each field, and import that. ` +
	`For most APIs this does it: jq -r '[(.data? // .)[] | .attributes // .] | (.[0] | keys) as $k | $k, (.[] | [.[$k[]] | if . == null then "" else tostring end]) | @csv'`)

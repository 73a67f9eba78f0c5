package testenv

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
)

// SeedProperties gives rapid a new seed unless -rapid.seed names one, and prints
// it. It is for TestMain.
func SeedProperties() {
	flag.Parse()
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() == "0" {
		_ = seed.Set(strconv.FormatUint(rand.Uint64N(1e9)+1, 10)) //nolint:gosec // no secret
	}
	fmt.Printf("-rapid.seed=%s\n", seed)
}

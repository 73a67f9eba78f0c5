package license

// Caveat is one way in which a plan or a license of an outside provider will differ once it is imported. A
// provider has a fixed set of them, so a report that groups by code stays short.
type Caveat struct {
	Code string
	// Text is a sentence for the vendor. It is the same for every use of the code.
	Text string
}

package codec

// Limits on a request. With at most 200 seats in a match, they keep every match
// inside one NATS message of the default 1 MiB.
const (
	MaxBodyBytes       = 64 << 10
	MaxNameBytes       = 64 // ticket ids, queues, roles, regions, attributes and their values
	MaxPlayerIDBytes   = 128
	MaxTextBytes       = 1 << 10 // data, connection and reason
	MaxPartySize       = 200
	MaxRoles           = 200
	MaxRegions         = 64
	MaxAttributes      = 32
	MaxValues          = 256  // of one attribute
	MaxRequirements    = 32   // of one ticket
	MaxConditionValues = 1024 // in a requirement's in or not_in
	MaxAlso            = 32
	MaxTokenBytes      = 16 << 10
	MaxAvoided         = 1000
	MaxBatch           = 1000
	MaxListed          = 5000 // players in each part of a [Listing]

	// maxMagnitude keeps whole numbers exact, and sums of ratings finite.
	maxMagnitude = 1e15
	maxTier      = 1e9
	maxDelayMS   = 24 * 60 * 60 * 1000
	maxTraceMS   = 4e12 // leaves room in a time.Duration for any wait that follows
	maxDepth     = 16
)

// EscapedLen is the most bytes that text takes in either encoding.
func EscapedLen(text string) int {
	size := len(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"', c == '\\', c == '\n', c == '\r', c == '\t':
			size++
		case c < ' ':
			size += len(`\u0000`) - 1
		}
	}
	return size
}

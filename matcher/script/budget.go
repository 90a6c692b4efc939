package script

// A step is one Lua statement or operator, or about as much work inside a library function.
const (
	loadSteps = 4_000_000
	callSteps = 200_000

	// Calls that run out of steps draw on a reserve, which every call refills a little. While it
	// is low, a call gets only twice what the longest good call took. Good calls thus go on
	// working, and a script whose every call loops costs hundreds of steps a call, not callSteps.
	fullReserve   = 3 * callSteps
	refillPerCall = 50
	fewestSteps   = 500
)

// budget decides how many steps a call may take.
type budget struct {
	reserve     int
	longestGood int
}

func (b *budget) grant() int {
	if b.reserve < callSteps {
		return min(callSteps, max(fewestSteps, 2*b.longestGood))
	}
	return callSteps
}

// record takes note of a call that has had its grant.
func (b *budget) record(steps int, succeeded, ranOut bool) {
	if ranOut && b.reserve >= callSteps {
		b.reserve -= callSteps
	}
	if succeeded {
		b.longestGood = max(b.longestGood, steps)
	}
	b.reserve = min(fullReserve, b.reserve+refillPerCall)
}

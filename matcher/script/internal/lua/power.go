package lua

import "math"

// Go's Pow, Exp and Log10 can be off in the last bits, where C's round correctly. A script that rounds
// down sees it: 8^(1/3) is just under 2 in Go, and the log10 of 1000 just under 3. These functions get
// the last bit right from a logarithm of about 70 bits.

const logSteps = 10

// wide is a number held as the sum of two floats, the second far smaller.
type wide struct{ high, low float64 }

var (
	ln2      = wide{math.Ln2, 2.3190468138462996e-17}
	log10OfE = wide{math.Log10E, 1.098319650216765e-17}
	third    = wide{1, 0}.over(wide{3, 0})
	fifth    = wide{1, 0}.over(wide{5, 0})
)

func exactSum(a, b float64) wide {
	sum := a + b
	ofB := sum - a
	return wide{sum, (a - (sum - ofB)) + (b - ofB)}
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high)
	return wide{product, math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high}
}

func (a wide) over(b wide) wide {
	quotient := a.high / b.high
	return wide{quotient, (math.FMA(-quotient, b.high, a.high) + a.low - quotient*b.low) / b.high}
}

func (a wide) float() float64 { return a.high + a.low }

// wideLog sums the series 2(z + z³/3 + z⁵/5 + ...), where z = (m-1)/(m+1) and m is x's mantissa.
func wideLog(x float64) wide {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	z := wide{m - 1, 0}.over(exactSum(m, 1))
	square, tail := z.times(z), 0.0
	for n := 29.0; n >= 7; n -= 2 {
		tail = (tail + 1/n) * square.high
	}
	series := fifth.plus(wide{tail, 0}).times(square).plus(third).times(square).plus(wide{1, 0})
	return series.times(wide{2 * z.high, 2 * z.low}).plus(ln2.times(wide{float64(exponent), 0}))
}

func hasLog(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

// wideExp corrects Go's result by how far its logarithm is from x.
func wideExp(x wide) float64 {
	estimate := math.Exp(x.high)
	if !hasLog(estimate) {
		return estimate
	}
	got := wideLog(estimate)
	return math.FMA(estimate, x.plus(wide{-got.high, -got.low}).float(), estimate)
}

func exp(x float64) float64 { return wideExp(wide{x, 0}) }

func log(x float64) float64 {
	if !hasLog(x) {
		return math.Log(x)
	}
	return wideLog(x).float()
}

func log10(x float64) float64 {
	if !hasLog(x) {
		return math.Log10(x)
	}
	return wideLog(x).times(log10OfE).float()
}

func (s *State) power(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	s.steps += 2 * logSteps
	if !hasLog(math.Abs(x)) || !isFinite(y) || x < 0 && y != math.Trunc(y) {
		return math.Pow(x, y)
	}
	size := wideExp(wideLog(math.Abs(x)).times(wide{y, 0}))
	if x < 0 && y/2 != math.Trunc(y/2) {
		return -size
	}
	return size
}

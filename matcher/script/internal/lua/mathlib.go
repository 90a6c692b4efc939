package lua

import "math"

func (s *State) openMath() {
	library := s.newLibrary("math")
	s.SetField(library, "huge", Number(math.Inf(1)))
	s.SetField(library, "pi", Number(math.Pi))
	const radiansPerDegree = float64(math.Pi) / 180
	s.Define(library, Builtins{
		"abs": ofNumber(math.Abs, 0), "ceil": ofNumber(math.Ceil, 0), "floor": ofNumber(math.Floor, 0), "sqrt": ofNumber(math.Sqrt, 0),
		"deg": ofNumber(func(x float64) float64 { return x / radiansPerDegree }, 0),
		"rad": ofNumber(func(x float64) float64 { return x * radiansPerDegree }, 0),

		"acos": trigonometric(math.Acos), "asin": trigonometric(math.Asin), "atan": trigonometric(math.Atan),
		"cos": trigonometric(math.Cos), "sin": trigonometric(math.Sin), "tan": trigonometric(math.Tan),
		"cosh": trigonometric(math.Cosh), "sinh": trigonometric(math.Sinh), "tanh": trigonometric(math.Tanh),
		"exp": ofNumber(exp, logSteps), "log": ofNumber(log, logSteps), "log10": ofNumber(log10, logSteps),

		"atan2": func(a Args) Value { return Number(math.Atan2(a.Number(1), a.Number(2))) },
		"fmod":  fmod,
		"ldexp": func(a Args) Value { return Number(math.Ldexp(a.Number(1), a.Int(2))) },
		"max":   extreme(func(x, best float64) bool { return x > best }),
		"min":   extreme(func(x, best float64) bool { return x < best }),
		"pow":   func(a Args) Value { return Number(a.power(a.Number(1), a.Number(2))) },

		"random": func(a Args) Value {
			a.Raise("math.random is not available: a rule must give the same answer each time")
			return Nil
		},
	})
	s.defineMulti(library, multiBuiltins{
		"frexp": func(a Args) {
			fraction, exponent := math.Frexp(a.Number(1))
			a.results(Number(fraction), Int(exponent))
		},
		"modf": func(a Args) {
			whole, fraction := math.Modf(a.Number(1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			a.results(Number(whole), Number(fraction))
		},
	})
}

func ofNumber(f func(float64) float64, steps int) func(Args) Value {
	return func(a Args) Value {
		a.steps += steps
		return Number(f(a.Number(1)))
	}
}

func trigonometric(f func(float64) float64) func(Args) Value { return ofNumber(f, 3) }

func extreme(beats func(x, best float64) bool) func(Args) Value {
	return func(a Args) Value {
		best := a.Number(1)
		for n := 2; n <= a.Len(); n++ {
			if x := a.Number(n); beats(x, best) {
				best = x
			}
		}
		return Number(best)
	}
}

func fmod(a Args) Value {
	x, y := a.Number(1), a.Number(2)
	_, xBits := math.Frexp(x)
	_, yBits := math.Frexp(y)
	a.Charge(1 + max(0, xBits-yBits)) // Go takes off a bit at a time
	return Number(math.Mod(x, y))
}

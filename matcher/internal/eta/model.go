package eta

import "math"

// SignCount is the number of signs that a Model weighs.
const SignCount = 21

// Signs describe a ticket's prospects. Each is a ratio or the logarithm of one,
// so what a Model learns holds at any rate of traffic and on any rating scale.
type Signs [SignCount]float64

const (
	// doubt is the variance of each weight before anything is learned.
	doubt = 0.1
	// forgetting is the part of its certainty that a Model gives up at each lesson, to follow change.
	forgetting = 1e-5
)

// Model learns by how much to correct the logarithm of a rough wait.
// It is a Kalman filter over one weight per sign. Its zero value corrects nothing.
type Model struct {
	weights Signs
	// known is by how much the weights' covariance has shrunk from its start.
	known [SignCount]Signs
}

// Correction weighs the signs.
func (m *Model) Correction(signs *Signs) float64 { return dot(&m.weights, signs) }

// Learn moves the correction for these signs towards target.
// noise is the variance of such targets.
func (m *Model) Learn(signs *Signs, target, noise float64) {
	var gain Signs
	for i := range gain {
		gain[i] = doubt*signs[i] - dot(&m.known[i], signs)
	}
	share := 1 / (noise + dot(&gain, signs))
	surprise := target - m.Correction(signs)
	for i := range gain {
		step := gain[i] * share
		m.weights[i] += step * surprise
		row := &m.known[i]
		for j := range row {
			row[j] = (row[j] + step*gain[j]) * (1 - forgetting)
		}
	}
}

// Doubt keeps the weights, but lets them move as freely as at the start.
func (m *Model) Doubt() { m.known = [SignCount]Signs{} }

func dot(a, b *Signs) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Bias is a correction for one kind of ticket, such as duos, beyond what the signs explain.
type Bias struct {
	Value float64
	// lessons slows the learning as evidence builds up.
	lessons float64
}

// Learn moves the bias by a part of surprise. weight is the lesson's worth, up to 1.
func (b *Bias) Learn(surprise, weight float64) {
	// A bias starts as if it had had some lessons, remembers a limited number, and fades unless borne out.
	const prior, memory, fading = 40, 400, 0.05
	b.lessons = min(b.lessons+weight, memory)
	b.Value += weight * (surprise - fading*b.Value) / (prior + b.lessons)
}

// Mean is the geometric mean of the latest few dozen ratios. Its zero value is 1.
type Mean struct{ log, count, value float64 }

// Add takes in a ratio above 0.
func (m *Mean) Add(ratio float64) {
	const memory = 32
	m.count = min(m.count+1, memory)
	m.log += (math.Log(ratio) - m.log) / m.count
	m.value = math.Exp(m.log)
}

// Value returns the mean.
func (m *Mean) Value() float64 {
	if !m.Known() {
		return 1
	}
	return m.value
}

// Known reports whether a ratio has been added.
func (m *Mean) Known() bool { return m.count > 0 }

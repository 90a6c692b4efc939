package rule

import (
	"fmt"
	"math"

	"github.com/muster/muster/matcher/internal/model"
)

// Meter bounds the real work of a script, which a search cannot foresee.
//
// A call past the limit is not made: it counts as a refusal, and sets Interrupted. The caller then
// drops the search and tries it again later. Answers are remembered, so each try gets further.
type Meter struct {
	// Spent and Limit are in steps of a lineup.
	Spent, Limit int
	Interrupted  bool
	// LastCall is what the latest call took.
	LastCall int
	// Muted passes every pick without asking.
	Muted bool
}

// Allow starts a piece of work in which the script may take so many steps.
func (m *Meter) Allow(steps int) { m.Spent, m.Limit, m.Interrupted = 0, steps, false }

const (
	// callSteps is what a call counts for in a search, whatever it really takes. A failed one counts for more.
	callSteps, failedCallSteps = 20, 800
	// scriptStepsPerStep turns the steps of a [model.MeteredScript] into a lineup's.
	scriptStepsPerStep = 5
	// mostAnswers bounds the answers that are remembered.
	mostAnswers = 1 << 16
)

// calls makes a script's calls, and remembers their answers.
type calls struct {
	script  model.Script
	whole   model.MatchScript
	metered model.MeteredScript
	meter   *Meter
	answers map[model.Hash]answer
	groups  []model.Group
}

type answer struct {
	value float64
	ok    bool
}

func newCalls(s model.Script, meter *Meter) calls {
	c := calls{script: s, meter: meter, answers: map[model.Hash]answer{}}
	c.whole, _ = s.(model.MatchScript)
	c.metered, _ = s.(model.MeteredScript)
	return c
}

// ForgetAnswers drops what the script has said, which holds only for the time at which it was asked.
func (j *Judge) ForgetAnswers() {
	if j.script != nil && len(j.script.answers) > 0 {
		j.script.answers = map[model.Hash]answer{}
	}
}

// ask returns the answer to a question, and false if the script failed.
func (c *calls) ask(l *model.Lineup, question model.Hash, call func() (float64, error)) (float64, bool) {
	l.Steps++
	if known, ok := c.answers[question]; ok {
		return known.value, known.ok
	}
	if c.meter.Spent >= c.meter.Limit {
		c.meter.Interrupted = true
		return 0, false
	}
	before := c.stepsSoFar()
	value, err := call()
	c.meter.LastCall = max(callSteps, (c.stepsSoFar()-before)/scriptStepsPerStep)
	c.meter.Spent += c.meter.LastCall
	l.Steps += callSteps
	if err != nil {
		l.Steps += failedCallSteps
	}
	if len(c.answers) >= mostAnswers {
		clear(c.answers)
	}
	c.answers[question] = answer{value, err == nil}
	return value, err == nil
}

func (c *calls) stepsSoFar() int {
	if c.metered == nil {
		return 0
	}
	return c.metered.Steps()
}

// allows is ask for a question whose answer is yes or no.
func (c *calls) allows(l *model.Lineup, question model.Hash, call func() (bool, error)) bool {
	value, ok := c.ask(l, question, func() (float64, error) {
		yes, err := call()
		if yes {
			return 1, err
		}
		return 0, err
	})
	return ok && value == 1
}

func checkedScore(s model.Script, team *model.Group) (float64, error) {
	score, err := s.Score(team)
	if err == nil && (math.IsNaN(score) || math.IsInf(score, 0)) {
		err = fmt.Errorf("the script scored a team %v", score)
	}
	return score, err
}

func checkedChance(s model.Script, a, b *model.Group) (float64, error) {
	chance, err := s.WinChance(a, b)
	if err == nil && !(chance >= 0 && chance <= 1) {
		err = fmt.Errorf("the script gave a chance of %v", chance)
	}
	return chance, err
}

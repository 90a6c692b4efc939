package matcher

// SliceWork returns the steps that the last slice counted.
func (m *Matcher) SliceWork() int { return m.tick.spent }

// JoinWork returns the steps that the joins since the last tick have counted.
func (m *Matcher) JoinWork() int { return fullBudget().forecasts - m.budget.forecasts }

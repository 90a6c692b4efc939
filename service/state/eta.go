package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// soonestForecast gathers the forecasts of a ticket's queues. One that is paused counts only if all are.
type soonestForecast struct {
	matcher.Forecast
	queue *queueRuntime
}

func (s *soonestForecast) add(q *queueRuntime, f matcher.Forecast) {
	paused := q.state == config.Paused
	switch {
	case s.queue == nil || s.queue.state == config.Paused && !paused:
		s.Forecast, s.queue = f, q
	case paused && s.queue.state != config.Paused:
	case f.ETA < s.ETA:
		s.ETA, s.High, s.queue = f.ETA, min(s.High, f.High), q
	default:
		s.High = min(s.High, f.High)
	}
}

func (l *Leader) delay(t *store.Ticket) time.Duration { return duration(max(0, t.Since-l.now)) }

// forecast is a queued ticket's remaining wait.
func (l *Leader) forecast(t *store.Ticket) (soonest soonestForecast) {
	for q := range l.queuesOf(t) {
		f, waits := q.matcher.Forecast(t.ID, l.clock())
		if !waits {
			f = q.matcher.ForecastFor(l.offered(t), l.clock())
			f.ETA, f.High = f.ETA+l.delay(t), f.High+l.delay(t)
		}
		soonest.add(q, f)
	}
	return soonest
}

func (s soonestForecast) estimate() *codec.Estimate {
	return &codec.Estimate{ETAMS: s.ETA.Milliseconds(), ETAHighMS: s.High.Milliseconds()}
}

func (l *Leader) estimate(q *store.Queue, body *codec.ETA, actor string) (*codec.Estimate, *codec.Error) {
	queues, err := l.namedQueues(q, body.Also, nil)
	if err != nil {
		return nil, err
	}
	if t := l.visibleTicket(body.Ticket, actor); t != nil && t.State == codec.Queued {
		return l.forecast(t).estimate(), nil
	}
	if body.Ticket != "" && body.Rating == nil && len(body.Players) == 0 {
		return nil, codec.Errorf(codec.NotFound, "ticket %s is not queued", body.Ticket)
	}
	said := body.Join()
	if len(said.Players) == 0 {
		said.Players = []codec.Player{{Rating: body.Rating}}
	}
	asked := l.matcherTicket(said)
	var soonest soonestForecast
	for _, q := range queues {
		if err := q.checkAsked(asked, len(body.Players) == 0); err != nil {
			return nil, invalid(err)
		}
		soonest.add(q, q.matcher.ForecastFor(asked, l.clock()))
	}
	return soonest.estimate(), nil
}

// checkAsked refuses a question that makes no sense. Any other ticket that could not be seated is told the longest wait.
func (q *queueRuntime) checkAsked(t matcher.Ticket, bare bool) error {
	largest := slices.MaxFunc(q.layout, func(a, b matcher.Shape) int { return a.Size - b.Size }).Size
	if len(t.Players) > largest {
		return fmt.Errorf("players: a party of %d is larger than the largest team, of %d", len(t.Players), largest)
	}
	for i := range t.Players {
		if _, rated := q.matcher.RatingOf(t, i); rated || !t.Players[i].NoRating || !q.matcher.NeedsRatings() {
			continue
		}
		field := fmt.Sprintf("players[%d].rating", i)
		if bare {
			field = "rating"
		}
		return fmt.Errorf("%s: is missing, and this queue's rules need it", field)
	}
	return nil
}

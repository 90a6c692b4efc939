package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"time"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
)

func defaultConfig() Config {
	return Config{
		MaxWaiting:     1_000_000,
		MaxPending:     16_384,
		MaxRetained:    1_000_000,
		EventRetention: 24 * time.Hour,
		EventMaxBytes:  1 << 30,
	}
}

func defaultQueue() Queue {
	return Queue{
		Rules:  matcher.Rules{Tick: 100 * time.Millisecond, MaxWait: 180 * time.Second},
		Retain: time.Hour,
		State:  Open,
	}
}

// parser turns one file into a Config.
type parser struct {
	// folder is where relative script paths start.
	folder     string
	readScript func(path string) ([]byte, error)
}

func (p parser) topKeys(c *Config) keys {
	return keys{
		"queues":          into(&c.Queues, p.queues),
		"webhooks":        into(&c.Webhooks, webhooks),
		"default_queue":   into(&c.DefaultQueue, text),
		"max_waiting":     into(&c.MaxWaiting, count),
		"max_pending":     into(&c.MaxPending, count),
		"max_retained":    into(&c.MaxRetained, count),
		"event_retention": into(&c.EventRetention, duration),
		"event_max_bytes": into(&c.EventMaxBytes, streamSize),
	}
}

func queueKeys(q *Queue, scriptPath *string) keys {
	r := &q.Rules
	return keys{
		"teams":          teams(r),
		"roles":          into(&r.Roles, roles),
		"autofill_after": into(&r.AutofillAfter, durationOrOff),
		"size_gap":       into(&r.SizeGap, steps),
		"defaults":       into(&r.Defaults, defaults),
		"rating_from":    into(&r.RatingFrom, name),
		"rules":          into(&r.Declared, listOf("a list of rules, such as [{same: maps}]", rule)),
		"target_wait":    into(&r.TargetWait, durationOrOff),
		"role_weights":   into(&r.RoleWeights, mapOf("a map from role to weight, such as {tank: 2, dps: 1}", number)),
		"rating_gap":     into(&r.RatingGap, curve),
		"team_gap":       into(&r.TeamGap, curve),
		"tier_gap":       into(&r.TierGap, curve),
		"party_gap":      into(&r.PartyGap, curve),
		"latency_ms":     into(&r.LatencyMS, curve),
		"widen_by":       into(&r.WidenBy, oneOf(map[string]matcher.WidenBy{"oldest": matcher.Oldest, "newest": matcher.Newest})),
		"party_rating":   into(&r.PartyRating, oneOf(map[string]matcher.PartyRating{"mean": matcher.Mean, "max": matcher.Max})),
		"shared":         into(&r.Shared, listOf("a list of attributes, such as [build, maps]", name)),
		"load_factor":    into(&r.LoadFactor, number),
		"tick":           into(&r.Tick, duration),
		"max_wait":       into(&r.MaxWait, duration),
		"on_timeout":     into(&r.OnTimeout, oneOf(map[string]matcher.OnTimeout{"cancel": matcher.Cancel, "start": matcher.Start})),
		"min_players":    into(&r.MinPlayers, count),
		"script":         into(scriptPath, text),
		"retain":         into(&q.Retain, duration),
		"accept_within":  into(&q.AcceptWithin, durationOrOff),
		"ticket_ttl":     into(&q.TicketTTL, durationOrOff),
		"state":          into(&q.State, oneOf(map[string]State{"open": Open, "paused": Paused, "draining": Draining})),
	}
}

func (p parser) parse(yaml []byte) (*Config, error) {
	top, err := document(yaml)
	if err != nil {
		return nil, err
	}
	cfg := defaultConfig()
	given, err := p.topKeys(&cfg).read(top, "queues")
	if err != nil {
		return nil, err
	}
	if _, known := cfg.Queues[cfg.DefaultQueue]; !known && cfg.DefaultQueue != "" {
		return nil, given["default_queue"].mustBe("one of " + sortedNames(cfg.Queues))
	}
	if err := checkWebhookQueues(&cfg, given["webhooks"]); err != nil {
		return nil, err
	}
	if len(cfg.Queues) == 1 {
		for only := range cfg.Queues {
			cfg.DefaultQueue = only
		}
	}
	return &cfg, nil
}

var queueName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (p parser) queues(v value) (map[string]Queue, error) {
	entries, err := v.entries("a map from each queue's name to its rules")
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, v.errorf("needs at least one queue")
	}
	queues := make(map[string]Queue, len(entries))
	for _, entry := range entries {
		if !queueName.MatchString(entry.name) {
			return nil, entry.errorf("a queue's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -")
		}
		queues[entry.name], err = p.queue(entry)
		if err != nil {
			return nil, err
		}
	}
	return queues, nil
}

func (p parser) queue(v value) (Queue, error) {
	queue, scriptPath := defaultQueue(), ""
	given, err := queueKeys(&queue, &scriptPath).read(v, "teams")
	if err != nil {
		return Queue{}, err
	}
	if err := queue.Rules.Validate(); err != nil {
		return Queue{}, locate(err, v)
	}
	if scriptPath != "" {
		if err := p.addScript(&queue, scriptPath); err != nil {
			return Queue{}, given["script"].errorf("%v", err)
		}
	}
	queue.Definition.YAML, err = v.canonical()
	return queue, err
}

// locate places the matcher's complaint about a queue's rules on the line of the key that it names.
func locate(err error, queue value) error {
	fault, ok := errors.AsType[*matcher.FieldError](err)
	if !ok {
		return queue.errorf("%v", err)
	}
	at := queue.missing(fault.Field)
	at.line = queue.lineOf(at.key)
	return at.errorf("%s", fault.Cause)
}

func (p parser) addScript(queue *Queue, path string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.folder, path)
	}
	source, err := p.readScript(path)
	if err != nil {
		return err
	}
	queue.Definition.Script = string(source)
	queue.Rules.Script, err = script.Parse(path, source, queue.Rules)
	return err
}

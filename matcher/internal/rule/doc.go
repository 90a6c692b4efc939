// Package rule says which lineups are legal, and which are good enough to form.
//
// Each rule has one file and implements [Rule]. It is asked three things: whether a
// ticket could ever pass, whether the ticket that was just seated fits, and whether
// the finished lineup does. It answers with a [Verdict]: not yes or no, but from when.
//
// The [Judge] holds a queue's rules and one lineup, and is the only way to seat a
// ticket. So the search, forced matches, fills, admission, the time of a ticket's
// next turn, the reason why it waits and its ETA all come from the same answers.
//
// The [Policy] puts a cost on a legal lineup, and says what cost each ticket should accept.
//
// To add a rule, write its file, and give it a field and a line in config.go.
package rule

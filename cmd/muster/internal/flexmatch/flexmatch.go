// Package flexmatch turns an Amazon GameLift FlexMatch rule set into a queue's config and script.
//
// The queue never forms a match that the rule set forbids. An import has three stages:
//
//  1. Read the JSON (document.go), resolve its names and apply its expansions (ruleset.go).
//  2. Say each rule in the config as far as the config can (declare.go). The matcher can search by those.
//  3. Write each rule that this does not ensure in Lua (script.go), which can say them all.
//
// Wherever the result is stricter than the rule set or drops a preference, it gets a [Note].
package flexmatch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxBytes is the size of the largest file that is read. FlexMatch itself takes 64 KiB.
const MaxBytes = 256 << 10

// maxOutputBytes is the size of the largest config or script that the service loads.
const maxOutputBytes = 1 << 20

// Result is an imported rule set.
type Result struct {
	Config []byte
	// Script is nil if the config needs none.
	Script []byte
	Notes  []Note
}

// Note is a difference from FlexMatch that the user should know of.
type Note struct {
	Kind NoteKind
	Text string
}

func (n Note) String() string { return string(n.Kind) + ": " + n.Text }

// NoteKind says how a [Note] matters.
type NoteKind string

// The kinds of note.
const (
	Stricter NoteKind = "stricter" // some matches that the rule set allows will not form
	Dropped  NoteKind = "dropped"  // a preference among allowed matches is lost
	Ignored  NoteKind = "ignored"  // a part of the file has no effect
	Joins    NoteKind = "joins"    // a join must differ from a FlexMatch request
	Check    NoteKind = "check"    // something for the user to decide
)

type notes []Note

func (n *notes) add(kind NoteKind, format string, args ...any) {
	note := Note{kind, oneLine(fmt.Sprintf(format, args...))}
	if len(*n) == 0 || !slices.Contains((*n)[max(0, len(*n)-maxRules):], note) {
		*n = append(*n, note)
	}
}

// oneLine keeps a user's text inside the comment or the line of output that it is put in.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// Import converts a rule set. The config finds its script, if it needs one, at scriptPath.
func Import(saved []byte, queueName, scriptPath string) (Result, error) {
	if len(saved) > MaxBytes {
		return Result{}, fmt.Errorf("it is over the limit of %d bytes", MaxBytes)
	}
	var notes notes
	doc, err := decode(saved, &notes)
	if err != nil {
		return Result{}, err
	}
	set, err := newRuleSet(doc, &notes)
	if err != nil {
		return Result{}, err
	}
	plan, err := newPlan(set, queueName, &notes)
	if err != nil {
		return Result{}, fmt.Errorf("the config would be refused: %w", err)
	}

	title := oneLine("Imported from the FlexMatch rule set "+doc.Name) + "."
	queue, result := plan.queue(), Result{Notes: notes}
	if script := plan.script(); script != "" {
		queue.Script, result.Script = scriptPath, []byte("-- "+title+" These are the rules that the config cannot ensure.\n"+script)
	}
	keys, err := queue.yaml(queueName)
	if err != nil {
		return Result{}, err
	}
	result.Config = fmt.Appendf(nil, "# %s\n", title)
	for _, note := range notes {
		result.Config = fmt.Appendf(result.Config, "# %s\n", note)
	}
	result.Config = append(result.Config, keys...)
	if max(len(result.Config), len(result.Script)) > maxOutputBytes {
		return Result{}, fmt.Errorf("the config or the script would be over the limit of %d bytes", maxOutputBytes)
	}
	return result, nil
}

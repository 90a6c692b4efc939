package codec

import (
	"math"
	"unicode/utf8"
)

func first(errs ...*Error) *Error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func given(text string) int { return min(len(text), 1) }

func repeated[T any](items []T, id func(*T) string) (string, bool) {
	if len(items) < 2 {
		return "", false
	}
	seen := make(map[string]bool, len(items))
	for i := range items {
		key := id(&items[i])
		if seen[key] {
			return key, true
		}
		seen[key] = true
	}
	return "", false
}

func checkCount(field string, count, limit int) *Error {
	if count > limit {
		return Errorf(TooLarge, "%s: has %d entries; the limit is %d", field, count, limit)
	}
	return nil
}

func checkRange(field string, value, low, high Whole) *Error {
	if value < low || value > high {
		return Errorf(Invalid, "%s: must be from %d to %d, not %d", field, low, high, value)
	}
	return nil
}

func checkSkill(rating *float64, tier *Whole) *Error {
	if rating != nil && !(math.Abs(*rating) <= maxMagnitude) {
		return Errorf(Invalid, "rating: must be a finite number within ±%g, not %v", maxMagnitude, *rating)
	}
	if tier != nil {
		return checkRange("tier", *tier, -maxTier, maxTier)
	}
	return nil
}

func checkName(field, name string) *Error {
	if !IsName(name) {
		return Errorf(Invalid, "%s: %.80q must match %s", field, name, NamePattern)
	}
	return nil
}

func checkOptionalName(field, name string) *Error {
	if name == "" {
		return nil
	}
	return checkName(field, name)
}

func checkMatchRef(match, ticket string) *Error {
	if given(match)+given(ticket) != 1 {
		return Errorf(Invalid, "give exactly one of match and ticket")
	}
	return first(checkOptionalName("match", match), checkOptionalName("ticket", ticket))
}

func checkString(field, text string, limit int) *Error {
	switch {
	case text == "":
		return Errorf(Invalid, "%s: must not be empty", field)
	case len(text) > limit:
		return Errorf(Invalid, "%s: has %d bytes; the limit is %d", field, len(text), limit)
	case !utf8.ValidString(text):
		return Errorf(Invalid, "%s: is not valid UTF-8", field)
	}
	return nil
}

func checkPlayerID(field, id string) *Error { return checkString(field, id, MaxPlayerIDBytes) }

func checkPlayerIDs(field string, ids []string, limit int) *Error {
	for _, id := range ids {
		if err := checkPlayerID(field, id); err != nil {
			return err
		}
	}
	return checkCount(field, len(ids), limit)
}

// checkEscaped refuses text that JSON would more than double, which could make a match outgrow a message.
func checkEscaped(field, text string, limit, escapedLimit int) *Error {
	if err := checkString(field, text, limit); err != nil {
		return err
	}
	if EscapedLen(text) > escapedLimit {
		return Errorf(Invalid, "%s: has too many control characters; send binary data as Base64", field)
	}
	return nil
}

func checkText(field, text string) *Error {
	if text == "" {
		return nil
	}
	return checkEscaped(field, text, MaxTextBytes, 2*MaxTextBytes)
}

func checkLabel(field, label string) *Error {
	return checkEscaped(field, label, MaxNameBytes, 2*len(label))
}

func checkOptionalLabel(field, label string) *Error {
	if label == "" {
		return nil
	}
	return checkLabel(field, label)
}

func checkLabels(field string, labels []string, limit int) *Error {
	for _, label := range labels {
		if err := checkLabel(field, label); err != nil {
			return err
		}
	}
	return checkCount(field, len(labels), limit)
}

func checkAttributes(attributes Attributes) *Error {
	if err := checkCount("attributes", len(attributes), MaxAttributes); err != nil {
		return err
	}
	return checkEntries(attributes, func(name string, values []string) *Error {
		if err := checkLabel("attributes", name); err != nil {
			return err
		}
		if err := checkLabels(name, values, MaxValues); err != nil {
			return err.within("attributes")
		}
		return nil
	})
}

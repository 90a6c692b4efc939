package codec

import (
	"math"
	"unicode/utf8"

	"github.com/muster/muster/attribute"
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

func inRange(number float64) bool { return math.Abs(number) <= maxMagnitude }

func checkNumber(field string, number *float64) *Error {
	if number != nil && !inRange(*number) {
		return Errorf(Invalid, "%s: must be a finite number from %g to %g, not %v", field, -maxMagnitude, maxMagnitude, *number)
	}
	return nil
}

func checkSkill(rating *float64, tier *Whole) *Error {
	if err := checkNumber("rating", rating); err != nil || tier == nil {
		return err
	}
	return checkRange("tier", *tier, -maxTier, maxTier)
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

// CheckPlayerID refuses an id that no player may have.
func CheckPlayerID(field, id string) *Error { return checkString(field, id, MaxPlayerIDBytes) }

func checkPlayerIDs(field string, ids []string, limit int) *Error {
	for _, id := range ids {
		if err := CheckPlayerID(field, id); err != nil {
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

func checkToken(token string) *Error {
	if token == "" {
		return nil
	}
	return checkString("token", token, MaxTokenBytes)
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

func isNumber(value string) bool {
	_, is := attribute.AsNumber(value)
	return is
}

func checkValues(field string, values []string, limit int, checkText func(field, text string) *Error) *Error {
	for _, value := range values {
		if number, ok := attribute.AsNumber(value); !ok {
			if err := checkText(field, value); err != nil {
				return err
			}
		} else if !inRange(number) {
			return Errorf(Invalid, "%s: a number must be finite and from %g to %g, not %v; send a long id as text", field, -maxMagnitude, maxMagnitude, number)
		}
	}
	return checkCount(field, len(values), limit)
}

func checkAttributes(attributes Attributes) *Error {
	if err := checkCount("attributes", len(attributes), MaxAttributes); err != nil {
		return err
	}
	return checkEntries(attributes, func(name string, values []string) *Error {
		if err := checkLabel("attributes", name); err != nil {
			return err
		}
		if err := checkValues(name, values, MaxValues, checkLabel); err != nil {
			return err.within("attributes")
		}
		return nil
	})
}

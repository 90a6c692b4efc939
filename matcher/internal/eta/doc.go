// Package eta owns the statistics behind a queue's expected waits: how fast
// players arrive and with what ratings, the rating bands, and a model that
// learns from the waits that followed its forecasts.
//
// It knows nothing of tickets or rules, and its memory is bounded.
package eta

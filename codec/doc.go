// Package codec owns Muster's protocol: the subjects, the requests, replies and events,
// their limits and error codes, and their MessagePack and JSON encodings.
package codec

package coder

// The headers of a journal's messages.
const (
	// FormatHeader holds the [Version] that wrote the message.
	FormatHeader = "Muster-Format"
	// These mark the entries with a snapshot's first and last part. They let a check of
	// the store's files tell a journal that was trimmed from one that has lost its start.
	SnapshotFirstHeader = "Muster-Snapshot-First"
	SnapshotLastHeader  = "Muster-Snapshot-Last"
)

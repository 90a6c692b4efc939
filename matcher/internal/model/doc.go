// Package model holds the nouns that the matcher's other packages share.
//
// A caller gives a [Ticket]. While it waits it is an [Entry], which adds what the
// rules have read from it. The search seats entries in a [Lineup], one at a time,
// and a lineup that the rules pass becomes a [Match].
//
// Package matcher gives the types that callers see their public names.
package model

// Package eta forecasts waits. It knows no rule; a forecast is made in three steps.
//
//  1. The caller's search says when those who wait could make a match with the ticket ([Prospect]).
//  2. The survey asks the judge which of its neighbours, and which of the latest arrivals, the ticket
//     could meet and when. From that it works out how long the players whom it lacks will take to
//     come (survey.go, needs.go). Where no such player has come, it does not assume that one will.
//  3. The sooner of the two is a rough wait. A model that learns from the waits that followed earlier
//     forecasts turns it into a median and a high figure (learn.go), never below what the rules allow.
//
// In a flood most joins take the usual wait of their rating band and kind instead (bands.go). Its memory is bounded.
package eta

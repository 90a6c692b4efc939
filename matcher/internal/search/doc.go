// Package search finds the best lineup around one ticket, the anchor, or for one running game.
//
// It knows no rule. It seats tickets through a [rule.Judge], which refuses what cannot be
// legal, and weighs what it builds by the [rule.Policy]. A search goes like this:
//
//  1. Gather the candidates: the tickets nearest in rating that could meet the anchor (gather.go).
//     If they lack players, or something that the rules demand, stop (shortage.go).
//  2. Plan how many players each team gets (plan.go).
//  3. Build one lineup greedily, team by team (greedy.go), and even out its teams (balance.go).
//     If that fails, gather from further away and build again.
//  4. Go through the other lineups, likeliest first, until the steps run out (tree.go).
//     A search that ran out with nothing to show can be taken up again (resume.go).
//  5. Keep the best lineup that is due, or else note when the first will be (score.go).
//  6. Before the match forms, give seats to earlier tickets that are alike (earlier.go),
//     draw the sides, and have the judge pass it once more (confirm.go).
//
// Solo players who are matched by rating alone skip steps 1 to 4: their best lineup is a run
// of neighbours (window.go).
//
// Work is counted in steps, never in time, so the same calls always give the same lineups.
package search

package claims

import "cmp"

// Change is what an operation does with its subject. The zero value is a removal.
type Change string

// The changes other than a removal.
const (
	Join        Change = "join"
	Replacement Change = "replacement"
	Recovery    Change = "recovery"
)

// Operation names what is done with the subject, as in "the removal of cp3".
func (s Subject) Operation() string {
	return "the " + cmp.Or(string(s.Change), "removal") + " of " + s.String()
}

// OperationOn adds the cluster, as in "the removal of cp3 from cluster prod".
func (s Subject) OperationOn(cluster string) string {
	preposition := map[Change]string{Join: "to", Replacement: "in", Recovery: "of"}[s.Change]
	return s.Operation() + " " + cmp.Or(preposition, "from") + " cluster " + cluster
}

// Verb returns "remove", "join", "replace" or "recover".
func (c Change) Verb() string {
	switch c {
	case Join:
		return "join"
	case Replacement:
		return "replace"
	case Recovery:
		return "recover"
	}
	return "remove"
}

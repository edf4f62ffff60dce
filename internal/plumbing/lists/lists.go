// Package lists has what the standard library lacks for choosing and ordering items.
package lists

// Filter returns the items to keep, in a new slice. It is nil if there are none.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// FalseFirst compares two truth values for a sort.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

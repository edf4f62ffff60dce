package nodedrain

// List is the first few items of a sorted list, and the length of the whole.
type List[T any] struct {
	Items []T `json:"items,omitempty"`
	Total int `json:"total,omitempty"`
}

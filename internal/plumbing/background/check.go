package background

// Check is [Start] for a call whose only answer is an error.
func Check(call func() error) (wait func() error) {
	answer := Start(func() (struct{}, error) { return struct{}{}, call() })
	return func() error {
		_, err := answer()
		return err
	}
}

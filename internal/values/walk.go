package values

// Walk visits v and all below it in key order. The path is valid during the call only.
func Walk(v any, visit func(Path, any)) {
	_ = walk(v, nil, func(p Path, v any) error {
		visit(p, v)
		return nil
	})
}

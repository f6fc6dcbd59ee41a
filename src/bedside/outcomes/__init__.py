"""One folder for each kind of outcome. `kind.Kind` is what each must offer."""

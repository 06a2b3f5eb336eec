# Nothing binds %y.
freeze(%x) => %y

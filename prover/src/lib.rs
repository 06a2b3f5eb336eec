//! Rules to SMT, and back to a verdict.

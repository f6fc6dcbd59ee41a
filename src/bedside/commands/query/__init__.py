"""`query`: what findings imply in a Bayesian network, and what to test next."""

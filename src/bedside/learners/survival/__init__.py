"""Learners of a time to an event, whose formulas give a risk at any time within follow-up."""

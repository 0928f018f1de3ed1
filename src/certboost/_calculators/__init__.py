"""Answers from figures alone: audits, plans and simulations."""

"""The ways to arrive at a plan, and the plan itself."""

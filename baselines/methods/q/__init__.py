"""The Q-learners as a method: the one training loop, its sizes, and the DACBench agent."""

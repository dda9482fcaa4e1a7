"""The one training loop, its sizes, and the DACBench agent."""

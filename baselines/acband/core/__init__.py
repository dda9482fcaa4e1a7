"""What all searches share: trials, budgets, outcomes and the journal.

The words that they use:

- A *configuration* has a value for each parameter. An *arm* is its number within one search.
- A *pick* is a proposer's own record of a configuration, which a journal can hold.
- A *trial*, or run, is one configuration on one instance with one seed.
- A *play* is an instance and a seed on which several arms are compared, by its number.
- A *place* is an index in a list, such as the list of instances.
- A *row* is a configuration on the grid of the anytime search, with one level a parameter.
"""

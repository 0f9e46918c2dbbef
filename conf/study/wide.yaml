# @package _global_
# The paper's five setups on 124 data sets of all three types. About eight CPU hours.
defaults:
  - override /tasks: wide

subsample: true
changes:
  - [baseline, dnn_only]
  - [baseline, transfer]
  - [baseline, budget_5x]
  - [baseline, library_swap]
repeats: 5
budget:
  seconds: 5

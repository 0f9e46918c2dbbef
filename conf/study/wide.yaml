# @package _global_
# The paper's five setups on 124 data sets of all three types. About eight CPU hours.
defaults:
  - override /tasks: wide

subsample: true
repeats: 5
budget:
  seconds: 5

# @package _global_
# Small offline tasks, through every stage in a few minutes.
defaults:
  - override /tasks: demo
  - override /space: small

repeats: 2
budget:
  seconds: 0.3

log: null
seed: 0
changes:
- - baseline
  - dnn_only
- - baseline
  - transfer
- - baseline
  - budget_5x
- - baseline
  - library_swap
filters:
  all:
    _target_: taskselect.method.filters.AllTasks
  random:
    _target_: taskselect.method.filters.RandomTasks
  n_rows:
    _target_: taskselect.method.filters.NearestByDescriptor
    descriptor: n_rows
    log_scale: false
  n_features:
    _target_: taskselect.method.filters.NearestByDescriptor
    descriptor: n_features
    log_scale: false
  descriptors:
    _target_: taskselect.method.filters.NearestByAllDescriptors
  performance:
    _target_: taskselect.method.filters.NearestByPerformance
    correlation: spearman
  oracle:
    _target_: taskselect.method.filters.Oracle
  calibrated:
    _target_: taskselect.method.calibrated.Calibrated
filter_options: {}
lengths: null
holdout_sizes: null
partition:
  kinds:
  - random
  - shift
  train_size: null
  train_group: openml
  shift_by: null
  strength: 1.5
  keep_together: null
n_partitions: 1000
trials_setup: null
pairing: null
ties: half
quality: quality

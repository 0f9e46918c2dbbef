# AutoKeras with its greedy search, on PyTorch. Its tuner imports six without requiring it.
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: autokeras
  requirements: [autokeras==3.0.0, torch==2.13.0, pandas, pillow, six]
  task_types: [binary, multiclass, regression]

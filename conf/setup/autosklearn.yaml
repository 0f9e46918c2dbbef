# auto-sklearn's last release. It needs Linux, Python 3.9, and libraries of its own time.
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: autosklearn
  python: "3.9"
  requirements: [auto-sklearn==0.15.0, numpy<1.24, pandas<2, scipy<1.11, setuptools<70]
  task_types: [binary, multiclass, regression]
